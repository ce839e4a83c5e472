name: Release

# A tag such as v1.2.0 publishes the tool for Linux, macOS and Windows. A run by hand only builds it.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older Ubuntu has the older glibc, so its binary runs on more systems.
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-aarch64 }
          - { runner: macos-latest, name: macos-arm64 }
          - { runner: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.runner }}
    env:
      ARCHIVE: headroom-${{ matrix.name }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - run: cargo +stable build --release --locked --bin headroom
      - name: See that it plans, and reads its machine
        run: |
          target/release/headroom plan tests/oracle/models/Qwen3-8B-Q5_K_M.gguf --gpu "M4 Max" --ctx 8192
          target/release/headroom hardware
      - if: runner.os != 'Windows'
        run: tar -czf "$ARCHIVE.tar.gz" LICENSE -C target/release headroom
      - if: runner.os == 'Windows'
        run: 7z a "$ARCHIVE.zip" LICENSE ./target/release/headroom.exe
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.ARCHIVE }}
          path: ${{ env.ARCHIVE }}.*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum headroom-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" headroom-* SHA256SUMS --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
