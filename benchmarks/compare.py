#!/usr/bin/env python3
"""Times the hooks and an import of this checkout's release build against another build, in one run."""

import argparse
import json
import secrets
import shutil
import uuid
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import corpus
from run import (
    BINARY,
    IMPORTED_TURNS,
    REAL,
    WORK,
    Sample,
    environment,
    fresh,
    interleaved,
    measure,
    prepare_real_store,
    ratio,
    turns_file,
)


def hook(binary: Path, env: dict[str, str], event: Mapping[str, object]) -> Sample:
    payload = {"session_id": str(uuid.uuid4()), "cwd": str(WORK), **event}
    return measure([binary, "hook"], env, json.dumps(payload))


def import_turns(binary: Path) -> float:
    fresh("imported")
    return measure([binary, "import", turns_file(IMPORTED_TURNS)], environment("imported")).seconds


def time_hooks(builds: dict[str, Path], is_encrypted: bool) -> None:
    """Each build has its own copy of the store, since a hook writes to it."""
    stores = {}
    for name, binary in builds.items():
        fresh(name)
        shutil.copytree(WORK / "original", WORK / name, dirs_exist_ok=True)
        stores[name] = environment(name) | ({"CLAUDE_MEM_KEY": secrets.token_hex(32)} if is_encrypted else {})
        measure([binary, "remember", "Leave old code alone.", "--guard-path", "legacy"], stores[name])
        if is_encrypted:
            measure([binary, "encrypt"], stores[name])
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(WORK / "legacy/old.rs")}}
    events: dict[str, Mapping[str, object]] = {
        f"{language} prompt": {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
        for language, prompt in corpus.PROMPTS.items()
    }
    events["Guard"] = {"hook_event_name": "PreToolUse", **edit}
    events["Session start"] = {"hook_event_name": "SessionStart", "source": "startup"}
    for title, event in events.items():
        print(f"\n{title}{', encrypted' if is_encrypted else ''}")
        tasks = {name: partial(hook, binary, stores[name], event) for name, binary in builds.items()}
        this, other = interleaved({**tasks}).values()
        ratio("this / other", this / other)
    print("\nThis build's hook after a failed command, beside its guard hook")
    error = "Exit code 1\nsrc/cart.ts(3,7): error TS2307: Cannot find module 'zod'."
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": error}
    pair = {"failure": failure, "guard": events["Guard"]}
    this, other = interleaved({name: partial(hook, BINARY, stores["this"], pair[name]) for name in pair}).values()
    ratio("failure / guard", this / other)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's binary, which must not be the newer")
    builds = {"this": BINARY, "other": parser.parse_args().other.resolve()}
    prepare_real_store()
    # The older build makes the store, since it could not open the newer one's.
    fresh("original")
    measure([builds["other"], "import", turns_file(REAL)], environment("original"))
    time_hooks(builds, is_encrypted=False)
    time_hooks(builds, is_encrypted=True)
    print(f"\nImport of {IMPORTED_TURNS:,} turns, with embedding")
    this, other = map(import_turns, builds.values())
    ratio("this / other", this / other)


if __name__ == "__main__":
    main()
