name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # .ci/run installs Debian's packages.
    container:
      image: rust:1.95-trixie
      # Tests mount a small disk to fill it, and leave detached workers to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  # Builds for aarch64 Linux and runs that under emulation, and type-checks for macOS and Windows.
  platforms:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: rust:1.95-trixie
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/platforms

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - name: Prepare Windows
        if: runner.os == 'Windows'
        run: |
          # Fixtures are compared byte for byte, and Git's own Perl cannot configure OpenSSL.
          git config --global core.autocrlf false
          echo OPENSSL_SRC_PERL=C:/Strawberry/perl/bin/perl.exe >>"$GITHUB_ENV"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      # crates/cli/tests needs Postgres, D-Bus and namespaces, and relies on HOME to keep out of the real profile.
      - run: cargo test --locked --workspace --exclude claude-mem-cli --exclude claude-mem-python
      - run: cargo test --locked -p claude-mem-cli --bins
      - run: cargo build --locked -p claude-mem-cli
      - name: Remember, recall and forget
        env:
          CLAUDE_MEM_HOME: ${{ runner.temp }}/memory
          CLAUDE_MEM_MODELS: ${{ github.workspace }}/target/tmp/models
        run: |
          PATH=$PWD/target/debug:$PATH
          claude-mem setup --model-only
          claude-mem remember "Refunds go through the ledger service."
          claude-mem recall "退款走哪个服务？" | grep "ledger service"
          claude-mem forget --about "ledger service" --yes
          left=$(claude-mem list)
          [[ $left != *ledger* ]]
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Pack an archive
        run: release/package "target/debug/claude-mem${{ runner.os == 'Windows' && '.exe' || '' }}"
      - name: Install the archive
        if: runner.os != 'Windows'
        run: sh release/install.sh --from target/dist --to target/installed
      - name: Install the archive, with Windows PowerShell
        if: runner.os == 'Windows'
        shell: powershell
        run: ./release/install.ps1 -From target/dist -To target/installed
