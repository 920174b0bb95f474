#!/bin/sh
# Installs the claude-mem command on Linux or macOS, from a release archive whose SHA-256 checksum it verifies.
set -eu

from='' # release/installers fills this in.
to=''
usage='Usage: install.sh [--from URL_OR_FOLDER] [--to FOLDER]
  --from  Where the archive and its .sha256 file are. The default is the release that this script came with.
  --to    Where the command goes. The default is ~/.local/bin.'
build='Build it with Cargo instead, as docs/install.md describes.'

# Takes the cause and the next step.
fail() {
    printf 'error: %s\n%s\n' "$1" "$2" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

find_target() {
    case $(uname -s) in
    Linux) system=unknown-linux-gnu ;;
    Darwin) system=apple-darwin ;;
    MINGW* | MSYS* | CYGWIN*) fail "this installer is for Linux and macOS" "Run install.ps1 in PowerShell." ;;
    *) fail "there is no release for $(uname -s)" "$build" ;;
    esac
    case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "there is no release for the processor $(uname -m)" "$build" ;;
    esac
    # A shell under Rosetta reports an Intel processor.
    if [ $system = apple-darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then processor=aarch64; fi
    echo "$processor-$system"
}

fetch() {
    case $from in
    http://* | https://*)
        if has curl; then
            curl --fail --silent --show-error --location --retry 2 --output "$work/$1" "$from/$1"
        elif has wget; then
            wget --no-verbose --tries 3 --output-document "$work/$1" "$from/$1"
        else
            fail "neither curl nor wget is installed" "Install one, or download the files and give their folder to --from."
        fi
        ;;
    *) cp -- "$from/$1" "$work/$1" ;;
    esac || fail "could not get $from/$1" "Check the address and your connection, or name another URL or folder with --from."
}

verify() {
    if has sha256sum; then
        actual=$(sha256sum <"$work/$1")
    elif has shasum; then
        actual=$(shasum -a 256 <"$work/$1")
    else
        fail "neither sha256sum nor shasum is installed, so the archive cannot be verified" "Install one, and try again."
    fi
    actual=${actual%% *}
    expected=$(sed -n '1s/^\([0-9a-fA-F]\{64\}\).*/\1/p' "$work/$1.sha256" | tr A-F a-f)
    [ -n "$expected" ] || fail "$from/$1.sha256 holds no SHA-256 checksum" "Check that the address is that of a release."
    [ "$actual" = "$expected" ] ||
        fail "$1 does not match its checksum: it has $actual, and should have $expected" \
            "Nothing was installed. Download both files again, or name another source with --from."
}

# The new program takes the place of the old one in one step, and only once it has run.
place() {
    { mkdir -p "$to" && staged=$(mktemp "$to/.claude-mem.XXXXXX") && cp "$1" "$staged" && chmod 755 "$staged"; } ||
        fail "could not write to $to" "Name another folder with --to."
    version=$("$staged" --version) ||
        fail "the program does not run on this system; a release needs glibc 2.28 or macOS 11, or later" "$build"
    [ ! -d "$to/claude-mem" ] || fail "$to/claude-mem is a folder" "Move it, or name another folder with --to."
    mv -f "$staged" "$to/claude-mem" || fail "could not replace $to/claude-mem" "Name another folder with --to."
}

main() {
    while [ $# -gt 0 ]; do
        case $1 in
        --from | --to)
            [ -n "${2:-}" ] || fail "$1 needs a value" "$usage"
            if [ "$1" = --from ]; then from=${2%/}; else to=$2; fi
            shift 2
            ;;
        -h | --help) echo "$usage" && return ;;
        *) fail "there is no option $1" "$usage" ;;
        esac
    done
    [ -n "$from" ] || fail "this copy of the installer belongs to no release" "Name a URL or a folder with --from."
    to=${to:-$HOME/.local/bin}
    case $to in /*) to=${to%/} ;; *) to=$PWD/${to%/} ;; esac
    name=claude-mem-$(find_target)

    work=$(mktemp -d)
    staged=''
    trap 'rm -rf "$work" ${staged:+"$staged"}' EXIT
    trap 'exit 1' HUP INT TERM
    fetch "$name.tar.gz.sha256"
    fetch "$name.tar.gz"
    verify "$name.tar.gz"
    tar -xzf "$work/$name.tar.gz" -C "$work" "$name/claude-mem" ||
        fail "could not unpack $name.tar.gz" "Check that tar and gzip are installed, and that ${TMPDIR:-/tmp} has room."
    place "$work/$name/claude-mem"

    echo "Installed $version in $to."
    if [ "$(command -v claude-mem)" = "$to/claude-mem" ]; then
        echo "Next, run: claude-mem setup"
    else
        echo "Put that folder at the front of PATH in your shell's profile."
        echo "Next, run: \"$to/claude-mem\" setup"
    fi
}

# This comes last, so that a script that was cut short on its way does nothing.
main "$@"
