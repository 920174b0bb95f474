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

  # Each on its own processor, since release/package runs the binary.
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
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build the wheel, with the notices
        run: |
          python3 release/notices.py .
          pipx run cibuildwheel==4.4.0 --output-dir target/dist
      - name: Pack the wheel's command as an archive
        run: |
          python3 -m zipfile --extract target/dist/*.whl target/wheel
          test -s target/wheel/*.dist-info/licenses/LICENSE-THIRD-PARTY
          release/package target/wheel/*.data/scripts/claude-mem* target/dist ${{ matrix.target }}
      - name: Install the archive
        if: runner.os != 'Windows'
        run: sh release/install.sh --from target/dist --to target/installed
      - name: Install the archive, with Windows PowerShell
        if: runner.os == 'Windows'
        shell: powershell
        run: ./release/install.ps1 -From target/dist -To target/installed
      - name: Check the versions against the tag
        if: github.ref_type == 'tag'
        run: |
          test "$(target/installed/claude-mem --version)" = "claude-mem ${GITHUB_REF_NAME#v}"
          ls target/dist/claude_mem-"${GITHUB_REF_NAME#v}"-*.whl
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
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Add the installers and the other checksums
        run: |
          release/installers "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" dist
          cd dist
          for file in *.whl install.sh install.ps1; do sha256sum "$file" >"$file.sha256"; done
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
