//! Pasted commands: reading them, finding their faults, and sharing them.

mod common;

use common::words;
use headroom::diagnostic::Diagnostic;
use headroom::engine::Flag;
use headroom::launch::{Launch, LoadMode, Override};
use headroom::pasted::{Command, MAX_COMMAND_BYTES};
use headroom::{Engine, Tokens, Verdict, check};
use proptest::prelude::*;

const FLAGS: &str = "-m m.gguf -c 8192 -ngl 99 --no-kv-offload";

fn read(text: &str) -> Command {
    Command::read(text).unwrap_or_else(|why| panic!("{text}: {why}"))
}

fn faults(engine: Engine, flags: &str) -> String {
    Diagnostic::Several(Launch::parse(engine, &words(flags)).faults).to_string()
}

/// Each text holds [`FLAGS`], with any kind of line end.
fn assert_each_gives_the_flags(texts: &[&str]) {
    for text in texts.iter().map(|text| text.replace("FLAGS", FLAGS)) {
        assert_eq!(read(&text).argv, words(FLAGS), "{text}");
        assert_eq!(read(&text.replace('\n', "\r")).argv, words(FLAGS), "{text}");
        assert_eq!(
            read(&format!("\u{feff}{}\r\n", text.replace('\n', " \r\n"))).argv,
            words(FLAGS),
            "{text}"
        );
    }
}

#[test]
fn what_leads_and_follows_the_flags_is_dropped() {
    assert_each_gives_the_flags(&[
        "FLAGS",
        "./build/bin/llama-server FLAGS",
        "sudo nice -n 5 taskset -c 0,2,4 '/opt/llama cpp/llama-server' FLAGS",
        "cd llama.cpp && numactl --cpunodebind=0 ./llama-server FLAGS 2>&1 | tee -a log",
        "nohup llama-server FLAGS >log &",
        "docker run --name llama-server --gpus all -v /m:/m ghcr.io/ggml-org/llama.cpp:server-cuda FLAGS",
        "$SERVER FLAGS",
        "Here's what I run:\n```sh\nllama-server FLAGS\n```\nIt doesn't start.",
        "#!/bin/sh\nset -e\n# llama-server -m old.gguf\nexec llama-server FLAGS",
    ]);
}

#[test]
fn prompts_are_dropped() {
    assert_each_gives_the_flags(&[
        "$ llama-server FLAGS",
        "# llama-server -m m.gguf \\\n  -c 8192 -ngl 99 --no-kv-offload",
        "(env) me@box:~/llama.cpp$ ./llama-server -m m.gguf \\\n> -c 8192 -ngl 99 --no-kv-offload\nbuild: 9222 (9a53)",
        "[root@box ~]# llama-server FLAGS",
        "PS C:\\Users\\me> & \"C:\\Program Files\\llama-server.exe\" -m m.gguf `\n>> -c 8192 -ngl 99 --no-kv-offload",
        "C:\\llama>LLAMA-SERVER.EXE FLAGS",
    ]);
}

#[test]
fn lines_are_joined_and_comments_dropped() {
    assert_each_gives_the_flags(&[
        "llama-server \\\n  -m m.gguf \\\n\n  -c \\\n  8192 \\\n# -ngl 1 \\\n  -ngl 99\\\n--no-kv-offload",
        "llama-server `\n  -m m.gguf `\n  -c 8192 -ngl 99 --no-kv-offload",
        "llama-server.exe ^\n  -m m.gguf ^\n  -c 8192 -ngl 99 --no-kv-offload",
        "llama-server\n-m m.gguf\n-c 8192  # it's enough\n-ngl 99 \\ # all\n--no-kv-offload",
        "llama-server -m \"m.\\\ngguf\" -c 81\\\n92 -ngl 99 --no-kv-offload",
    ]);
    let json = read("llama-server --chat-template-kwargs '{\n  \"a\": \"# b\"\n}' -r '>' -c 1");
    assert_eq!(
        json.argv,
        [
            "--chat-template-kwargs",
            "{\n  \"a\": \"# b\"\n}",
            "-r",
            ">",
            "-c",
            "1"
        ]
    );
}

#[test]
fn typographic_characters_are_undone() {
    assert_each_gives_the_flags(&[
        "llama-server –m “m.gguf” –c\u{a0}8192 −ngl ‘99’ —no-kv-offload",
        "llama-server\t-m m.gguf\u{200b} -c 8192 -ngl 99 ‑‑no‑kv‑offload",
        "llama-server -m m.gguf -c 8192 -ngl 99 –-no–kv–offload",
    ]);
}

#[test]
fn backslashes_keep_their_meaning() {
    let values = [
        (
            r"llama-server.exe -m C:\models\.new\m.gguf",
            r"C:\models\.new\m.gguf",
        ),
        (
            r#"llama-server -m "D:\My Models\m.gguf""#,
            r"D:\My Models\m.gguf",
        ),
        (r"llama-server -m models\new\m.gguf", r"models\new\m.gguf"),
        (r".\llama-server.exe -m \\nas\m.gguf", r"\\nas\m.gguf"),
        (r"llama-server -m My\ Models/m.gguf", "My Models/m.gguf"),
        (
            r#"llama-server -ot "blk\.\d+\\.ffn=CPU""#,
            r"blk\.\d+\.ffn=CPU",
        ),
        (
            r#"llama-server --chat-template-kwargs "{\"a\":\"b\"}""#,
            r#"{"a":"b"}"#,
        ),
        (
            r#"llama-server.exe --chat-template-kwargs "{\"a\":1}""#,
            r#"{"a":1}"#,
        ),
        (r#"llama-server -m "$HOME/m.gguf""#, "~/m.gguf"),
    ];
    for (text, value) in values {
        assert_eq!(read(text).argv[1..], [value], "{text}");
    }
}

#[test]
fn variables_are_found_in_each_syntax() {
    let texts = [
        "CUDA_VISIBLE_DEVICES=0,1 taskset -c 0 llama-server FLAGS",
        "export CUDA_VISIBLE_DEVICES=\"0,1\"\nllama-server FLAGS",
        "$env:CUDA_VISIBLE_DEVICES = '0,1'\nllama-server FLAGS",
        "set CUDA_VISIBLE_DEVICES=0,1\nllama-server.exe FLAGS",
        "[Unit]\nDescription=llama-server\n[Service]\nEnvironment=\"CUDA_VISIBLE_DEVICES=0,1\"\n\
         ExecStart=/usr/bin/llama-server \\\n  FLAGS\nRestart=always",
        "a:\n  cmd: llama-server FLAGS\n  env:\n  - \"CUDA_VISIBLE_DEVICES=0,1\"\nb:\n  env: [A=1]",
        "z:\n  env: [A=1]\na:\n  env: [\"CUDA_VISIBLE_DEVICES=0,1\"]\n  cmd: llama-server FLAGS",
    ];
    for text in texts.map(|text| text.replace("FLAGS", FLAGS)) {
        let command = read(&text);
        assert_eq!(
            command.environment,
            words("CUDA_VISIBLE_DEVICES=0,1"),
            "{text}"
        );
        assert_eq!(command.argv, words(FLAGS), "{text}");
    }
}

#[test]
fn llama_swap_entries_are_read_in_each_style() {
    assert_each_gives_the_flags(&[
        "cmd: llama-server FLAGS # a comment",
        "cmd: \"llama-server FLAGS\"",
        "cmd: 'llama-server -m ''m.gguf''\n  -c 8192 -ngl 99 --no-kv-offload'",
        "cmd: \"llama-server -m \\\"m.gguf\\\" -c 8192 -ngl 99 --no-kv-offload\"",
        "cmd: |\nllama-server FLAGS",
        "cmd: >-\n  llama-server -m\n  m.gguf -c\n  8192 -ngl 99 --no-kv-offload\nttl: 60",
        "models:\n  \"a\":\n    cmd: |\n      llama-server \\\n      # -c 1\n\n      FLAGS\n  b:\n    cmd: llama-server -c 1",
        "macros:\n  \"server\": >\n    /bin/llama-server -m m.gguf\n    -c ${ctx}\n  ctx: 1\n\
         models:\n  a:\n    macros:\n      ctx: 8192\n    cmd: |\n      ${server} -ngl 99 --no-kv-offload",
        "cmd: |\n  ${server}\n  FLAGS",
    ]);
    let parsed = read("cmd: |\n  llama-server --port ${PORT}\n  -c 8192").parse(Engine::Current);
    assert_eq!(
        (parsed.faults.len(), parsed.launch.value_of(Flag::Port)),
        (0, Some("${PORT}"))
    );
}

#[test]
fn text_that_is_no_command_gets_its_reason() {
    let growing = format!(
        "macros:\n  a: ${{a}}{}\ncmd: llama-server -m ${{a}}",
        "x".repeat(4000)
    );
    let long = format!("llama-server -m {}", "x".repeat(MAX_COMMAND_BYTES));
    let texts = [
        ("", "No llama-server flags"),
        ("hello", "No llama-server flags"),
        ("llama-server -m 'a", "quote"),
    ];
    for (text, reason) in texts
        .into_iter()
        .chain([(&*long, "32 KiB"), (&growing, "32 KiB")])
    {
        assert!(
            Command::read(text)
                .unwrap_err()
                .to_string()
                .contains(reason),
            "{reason}"
        );
    }
}

#[test]
fn short_and_long_flags_are_the_same_and_others_are_kept() {
    let launch = |flags| Launch::parse(Engine::Current, &words(flags)).launch;
    let short = launch(
        "-m m -c 9 -ngl 3 -ncmoe 2 -ctk q4_0 -nkvo -np 2 -lm mlock --temp 0.6 --seed -1 --jinja",
    );
    let long = "--model m --ctx_size 9 --gpu-layers 3 --n-cpu-moe 2 --cache-type-k q4_0 --no-kv-offload --parallel 2 \
        --load-mode mlock --temp 0.6 --seed -1 --jinja";
    assert_eq!(short, launch(long));
    assert_eq!(
        (short.context, short.gpu_layers, short.slots, short.unified),
        (Tokens(9), Some(3), 2, false)
    );
    assert_eq!(
        (&short.overrides[..], short.load_mode),
        (&[Override::Experts(2)][..], LoadMode::Locked)
    );
    assert!(
        short
            .argv()
            .ends_with(&words("--temp 0.6 --seed -1 --jinja"))
    );
}

#[test]
fn each_fault_says_what_to_write() {
    let cases = [
        (Engine::Current, "--fa on", "Use `-fa`."),
        (Engine::Current, "-fa -c 1", "Use `-fa on`."),
        (
            Engine::Current,
            "--no-mmap",
            "llama.cpp 1.0 removed `--no-mmap`. Use `--load-mode none`.",
        ),
        (
            Engine::Current,
            "--draft-max 8",
            "Use `--spec-draft-n-max`.",
        ),
        (
            Engine::B9222,
            "--n-cpu-ffn 8",
            r"Use `--override-tensor blk\.(0|1|",
        ),
        (Engine::Current, "--ctx-size=4096", "Use `--ctx-size 4096`."),
        (Engine::Current, "-c 32k", "plain digits"),
        (Engine::Current, "-c 4294967297", "plain digits"),
        (Engine::Current, "--port 80800", "it takes a port"),
        (Engine::Current, "-np 0", "from 1 to 256"),
        (Engine::Current, "-ctk turbo4", "q8_0"),
        (Engine::Current, "-m My Model.gguf", "Quote a value"),
        (Engine::Current, "-ot exps", "PATTERN=DEVICE"),
        (Engine::Current, "-ot (=CPU", "cannot read the pattern"),
        (
            Engine::Current,
            "-ot (a{999}){999}=CPU",
            "cannot read the pattern",
        ),
        (Engine::Current, "-ts nan,1", "a share for each GPU"),
        (Engine::Current, "-m", "needs a value"),
    ];
    for (engine, flags, advice) in cases {
        assert!(
            faults(engine, flags).contains(advice),
            "{flags}: {}",
            faults(engine, flags)
        );
    }
    assert_eq!(faults(Engine::B9222, "--no-mmap --mlock"), "");
    assert!(faults(Engine::Current, &"-ncmoe 1 ".repeat(129)).contains("at most 128"));
}

#[test]
fn a_flag_that_is_not_modelled_is_named() {
    let model = common::model("Qwen3-8B-Q5_K_M.gguf");
    let plan = check(
        &model,
        &common::machine(&["4090"]),
        Engine::Current,
        &words("-c 4096 --lora a.gguf"),
    )
    .unwrap();
    assert_eq!(plan.verdict, Verdict::Unknown);
    assert!(
        plan.warnings()
            .any(|warning| warning.contains("does not model --lora a.gguf"))
    );
}

proptest! {
    #![proptest_config(common::seeded(256))]

    #[test]
    fn a_quoted_value_comes_back(value in "[a-z][ -~]{0,12}") {
        let text = format!("llama-server --alias {} -c 1", headroom::export::quote(&value));
        prop_assert_eq!(read(&text).argv, ["--alias", &value, "-c", "1"]);
    }
}
