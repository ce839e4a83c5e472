#!/bin/sh
# Seeds each fuzz target and runs it for SECONDS. A finding is left in fuzz/artifacts/TARGET/.
set -eu

seconds=${1:?usage: fuzz/run.sh SECONDS [gguf|hardware|command|files|link|log]...}
shift
[ $# -gt 0 ] || set -- gguf hardware command files link log
cd "$(dirname "$0")/.."
cargo fuzz --version >/dev/null 2>&1 || cargo install cargo-fuzz --locked --debug

seed_gguf() {
    find tests/oracle/models tests/corpus/models -name '*.gguf' ! -name '*-of-*' -size -50k -exec cp {} "$1" \;
}

seed_log() {
    cp fuzz/seeds/log/* "$1"
}

seed_hardware() {
    cp tests/fixtures/hardware/*.txt fuzz/seeds/hardware/* "$1"
}

seed_command() {
    cp fuzz/seeds/command/* "$1"
    # A flag that the fuzzer has to spell by chance is never reached.
    grep -oE -- '--?[a-z][a-z0-9-]*|LLAMA_[A-Z_]+' src/engine/flags/list.rs | sort -u | sed 's/^-.*/" & "/; s/^L.*/"&="/' >"$1.dict"
}

seed_files() {
    seed_command "$1"
    printf '"%s"\n' 'cmd: |' 'command:' 'environment:' 'macros:' '<<: *' '[*]' ':-' 'ExecStart=' 'Environment=' >>"$1.dict"
}

# Deflate and its checksum stop almost every mutation, so each link is also a seed as the text that it inflates to.
seed_link() {
    for link in tests/fixtures/links/*.link; do
        cp "$link" "$1"
        python3 -c 'import base64, sys, zlib
sys.stdout.buffer.write(zlib.decompress(base64.urlsafe_b64decode(input()[2:] + "==")))' \
            <"$link" >"$1/${link##*/}.txt"
    done
}

for target in "$@"; do
    corpus=fuzz/corpus/$target
    mkdir -p "$corpus"
    # Numbers at the edges of what the parsers allow.
    printf '"%s"\n' 0 1 255 256 512 65535 65536 1048576 16777216 2147483647 4294967295 4294967296 \
        18446744073709551615 >"$corpus.numbers"
    : >"$corpus.dict"
    "seed_$target" "$corpus"
    cat "$corpus.numbers" >>"$corpus.dict"
    # Coverage needs no nightly compiler, but cargo-fuzz passes one -Z flag. The library has no unsafe code to sanitize.
    RUSTC_BOOTSTRAP=1 nice -n 19 cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
        -max_total_time="$seconds" -rss_limit_mb=1024 -timeout=20 -dict="$corpus.dict" -print_final_stats=1
done
