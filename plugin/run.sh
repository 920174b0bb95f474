#!/bin/sh
# Starts the claude-mem program for the plugin: `run.sh start`, `run.sh hook` or `run.sh mcp`.

missing='The claude-mem plugin needs its program. In a clone of its repository, run: cargo install --locked --path crates/cli && claude-mem setup --model-only'

# The installers' own folders come first, since an unrelated npm package has a program of this name.
program=$(PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$HOME/.local/bin:$PATH" command -v claude-mem)

case "$1" in
mcp)
    [ -n "$program" ] && exec "$program" mcp --plugin
    echo "$missing" >&2
    exit 1
    ;;
start) [ -n "$program" ] || printf '{"systemMessage": "%s"}\n' "$missing" ;;
esac
[ -z "$program" ] || "$program" hook --plugin
# Any other status could block the prompt.
exit 0
