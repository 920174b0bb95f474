# A version tag makes a draft release; a run by hand stops at the artifacts. Nothing goes to a registry.
name: Release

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
  test:
    uses: ./.github/workflows/test.yml

  # Each on its own processor, since .ci/package runs the binary.
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - name: Prepare Windows
        if: runner.os == 'Windows'
        run: |
          # Text files are compiled in, and Git's own Perl cannot configure OpenSSL.
          git config --global core.autocrlf false
          echo OPENSSL_SRC_PERL=C:/Strawberry/perl/bin/perl.exe >>"$GITHUB_ENV"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          maturin-version: v1.17.0
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          # Linux builds against glibc 2.28, to run on older systems than the runner.
          manylinux: "2_28"
          before-script-linux: dnf install -y perl-core
          args: --release --out wheels
      - name: Install the wheel, and package its binary
        run: |
          export PIPX_BIN_DIR=$RUNNER_TEMP/bin
          pipx install wheels/*.whl
          # The Linux build leaves folders that belong to root.
          [[ $RUNNER_OS != Linux ]] || sudo chown -R "$USER" target
          .ci/package "$PIPX_BIN_DIR"/claude-mem*
          cp wheels/*.whl target/dist
      - name: Check the version against the tag
        if: github.ref_type == 'tag'
        run: test "$("$RUNNER_TEMP/bin/claude-mem" --version)" = "claude-mem ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
