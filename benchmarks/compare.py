#!/usr/bin/env python3
"""Times the hooks and an import of this checkout's release build against another build, in one run."""

import argparse
import json
import os
import secrets
import shutil
import uuid
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import mean, median

import corpus
from run import (
    BINARY,
    WORK,
    Sample,
    environment,
    fresh,
    interleaved,
    measure,
    prepare_model,
    ratio,
    transcript_file,
)


def hook(binary: Path, env: dict[str, str], event: Mapping[str, object]) -> Sample:
    payload = {"session_id": str(uuid.uuid4()), "cwd": str(WORK), **event}
    return measure([binary, "hook"], env, json.dumps(payload))


def own_environment(name: str) -> dict[str, str]:
    """The builds may lay the model out differently."""
    return environment(name) | ({"CLAUDE_MEM_MODELS": str(WORK / "other-models")} if name == "other" else {})


def import_turns(name: str, binary: Path, history: Path) -> float:
    fresh(name)
    return measure([binary, "import", history], own_environment(name)).seconds


def time_real_prompts(builds: dict[str, Path], history: Path) -> None:
    """Each prompt starts a conversation in its own project, in the store that each build imported."""
    lines = (line for file in sorted(history.rglob("*.jsonl")) for line in file.read_bytes().splitlines())
    typed = [
        {"hook_event_name": "UserPromptSubmit", "cwd": record["cwd"], "prompt": record["message"]["content"]}
        for record in map(json.loads, lines)
        if record.get("type") == "user" and isinstance(record["message"]["content"], str)
    ]
    rounds = [[hook(binary, own_environment(name), event) for name, binary in builds.items()] for event in typed]
    print(f"\nThe history's own {len(typed)} prompts")
    for name, samples in zip(builds, zip(*rounds, strict=True), strict=True):
        times, peaks = [1000 * sample.seconds for sample in samples], [sample.peak_mb for sample in samples]
        print(f"{name:<6} median {median(times):.1f} ms, mean {mean(times):.1f} ms", end=", ")
        print(f"median peak {median(peaks):.0f} MB, highest {max(peaks):.0f} MB")


def time_hooks(builds: dict[str, Path], is_encrypted: bool) -> None:
    """Each build has its own copy of the store, since a hook writes to it."""
    stores = {}
    for name, binary in builds.items():
        fresh(name)
        shutil.copytree(WORK / "original", WORK / name, dirs_exist_ok=True)
        stores[name] = own_environment(name) | ({"CLAUDE_MEM_KEY": secrets.token_hex(32)} if is_encrypted else {})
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
    parser.add_argument("--history", type=Path, help="a folder of real transcripts, to use instead of generated ones")
    args = parser.parse_args()
    prepare_model()
    builds, history = {"this": BINARY, "other": args.other.resolve()}, (args.history or transcript_file()).resolve()
    measure([builds["other"], "setup", "--model-only"], os.environ | own_environment("other"))
    # This build runs before and after the other, so that a drift of the machine hits both alike.
    before, other, after = (import_turns(name, builds[name], history) for name in ("this", "other", "this"))
    this = (before + after) / 2
    print(f"Import with embedding: this {this:.1f} s, other {other:.1f} s")
    ratio("this / other", this / other)
    # The other hooks get the older build's store, since it could not open the newer one's.
    shutil.rmtree(WORK / "original", ignore_errors=True)
    shutil.copytree(WORK / "other", WORK / "original")
    if args.history:
        time_real_prompts(builds, history)
    time_hooks(builds, is_encrypted=False)
    time_hooks(builds, is_encrypted=True)


if __name__ == "__main__":
    main()
