#!/usr/bin/env python3
"""Times claude-mem against mcp-memory-service and Node, in one run. docs/benchmarks.md describes the method.

It needs Linux, Node, 4 GB of disk, and a Python that can load SQLite extensions, such as Debian's.
"""

import argparse
import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

import corpus

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target/benchmark"
BINARY = ROOT / "target/release/claude-mem"
VECTORS = ROOT / "tools/fit/target/release/vectors"
# The peer does not work with tokenizers 1.0.
PEER_PACKAGES = ["mcp-memory-service[sqlite]==12.4.0", "tokenizers<1"]
PEER_MODEL = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/"
PEER_MODEL_FILES = ["onnx/model.onnx", "config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt"]
REAL, LARGE, HUGE = 10_000, 100_000, 1_000_000
IMPORTED_TURNS = 500
ROUNDS = 21


@dataclass
class Sample:
    seconds: float
    peak_mb: float = 0
    stdout: str = field(default="", repr=False)


def environment(store: str) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(WORK / "home"),
        "CLAUDE_CONFIG_DIR": str(WORK / "home/.claude"),
        "CLAUDE_MEM_HOME": str(WORK / store),
        "CLAUDE_MEM_MODELS": str(ROOT / "target/tmp/models"),
        "MCP_MEMORY_USE_ONNX": "1",
        "ANONYMIZED_TELEMETRY": "False",
    }


def measure(command: list[str | Path], env: dict[str, str], stdin: str = "") -> Sample:
    """A whole process, by the system's own account of it."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as given, tempfile.TemporaryFile("w+", encoding="utf-8") as out:
        given.write(stdin)
        given.seek(0)
        with (WORK / "stderr.txt").open("w") as errors:
            started = time.perf_counter()
            process = subprocess.Popen(command, env=env, cwd=WORK, stdin=given, stdout=out, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        complaint = (WORK / "stderr.txt").read_text()
        if status or (command[-1] == "hook" and complaint):
            sys.exit(f"{command} failed: {complaint}")
        out.seek(0)
        return Sample(seconds, usage.ru_maxrss / 1024, out.read())


def peer_command(*arguments: str | Path) -> list[str | Path]:
    return [WORK / "peer/bin/python", ROOT / "benchmarks/peer.py", *arguments]


def install() -> None:
    subprocess.run(["cargo", "build", "--release", "--locked", "--bin", "vectors"], cwd=ROOT / "tools/fit", check=True)
    model = WORK / "home/.cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
    if not (model / PEER_MODEL_FILES[-1]).exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / "peer"], check=True)
        subprocess.run([WORK / "peer/bin/pip", "install", "--quiet", *PEER_PACKAGES], check=True)
        model.mkdir(parents=True, exist_ok=True)
        for name in PEER_MODEL_FILES:
            urllib.request.urlretrieve(PEER_MODEL + name, model / Path(name).name)


def turns_file(count: int) -> Path:
    path = WORK / f"memories-{count}.jsonl"
    return path if path.exists() else corpus.append_lines(path, corpus.turns(count))


def transcript_file() -> Path:
    path = WORK / "transcript.jsonl"
    return path if path.exists() else corpus.append_lines(path, corpus.transcript(IMPORTED_TURNS))


def database(size: int) -> Path:
    return WORK / str(size) / "memory.db"


def prepare_model() -> None:

    WORK.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    subprocess.run([BINARY, "setup", "--model-only"], env=os.environ | environment("none"), check=True)


def prepare_real_store() -> None:
    """With the binary and the model. Stores are kept between runs."""
    prepare_model()
    if not database(REAL).exists():
        measure([BINARY, "import", turns_file(REAL)], environment(str(REAL)))
    measure([BINARY, "stats"], environment(str(REAL)))  # This upgrades one of an older format.


def build_stores() -> None:
    for size in (LARGE, HUGE):
        if not database(size).exists():
            measure([BINARY, "import", turns_file(size)], environment(str(size)) | {"CLAUDE_MEM_MODELS": "none"})
            measure([VECTORS, "fill", database(size), database(REAL)], environment(str(size)))
    measure([BINARY, "remember", "Leave old code alone.", "--guard-path", "legacy"], environment(str(REAL)))
    if not (WORK / "peer.db").exists():
        measure(peer_command("import", WORK / "peer.db", turns_file(REAL)), environment("none"))


def hook(store: str, event: str, **fields: object) -> Sample:
    payload = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": str(WORK), **fields}
    return measure([BINARY, "hook"], environment(store), json.dumps(payload, ensure_ascii=False))


def prompt_hook(size: int, prompt: str) -> Sample:
    return hook(str(size), "UserPromptSubmit", prompt=prompt)


def guard_hook() -> Sample:
    sample = hook(str(REAL), "PreToolUse", tool_name="Edit", tool_input={"file_path": str(WORK / "legacy/old.rs")})
    if '"ask"' not in sample.stdout:
        sys.exit("the guard did not ask, so it is not working")
    return sample


def stop_hook(name: str) -> Sample:
    """After one new turn. The wait for the worker afterwards keeps it from slowing the next measurement."""
    transcript = corpus.append_lines(WORK / name / "chat.jsonl", corpus.transcript_turn(str(uuid.uuid4()), 1000))
    sample = hook(name, "Stop", session_id=name, transcript_path=str(transcript))
    time.sleep(0.2)
    with (WORK / name / "embedding.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
    return sample


def prepare_transcript(name: str, turns: int) -> None:
    fresh(name)
    records = (record for number in range(turns) for record in corpus.transcript_turn(str(number), 200_000))
    corpus.append_lines(WORK / name / "chat.jsonl", records)
    stop_hook(name)


def fresh(name: str) -> None:
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir()


def interleaved(tasks: dict[str, Callable[[], Sample]]) -> dict[str, float]:
    """The median seconds of each task. They take turns, so that a drift of the machine hits all alike."""
    rounds = [{name: task() for name, task in tasks.items()} for _ in range(ROUNDS + 1)][1:]
    medians = {name: median(samples[name].seconds for samples in rounds) for name in tasks}
    for name, seconds in medians.items():
        peak = max(samples[name].peak_mb for samples in rounds)
        print(f"{name:<34} {1000 * seconds:8.1f} ms" + (f" {peak:6.0f} MB" if peak else ""), flush=True)
    return medians


def ratio(name: str, value: float) -> None:
    print(f"  {name:<48} {value:6.2f}", flush=True)


def time_prompts(language: str, prompt: str) -> None:
    print(f"\nPrompt hook, {language}")
    serve, env = peer_command("serve", WORK / "peer.db"), environment("none")
    pipe = subprocess.PIPE
    with subprocess.Popen(serve, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as warm:

        def warm_query() -> Sample:
            assert warm.stdin and warm.stdout
            print(prompt, file=warm.stdin, flush=True)
            sample = Sample(float(warm.stdout.readline()))
            time.sleep(0.2)  # Its threads go on spinning for a moment.
            return sample

        hooks = {f"{size:,} memories": partial(prompt_hook, size, prompt) for size in (REAL, LARGE, HUGE)}
        others: dict[str, Callable[[], Sample]] = {
            "a 1 MB prompt": partial(prompt_hook, REAL, f"{prompt} " * (1_000_000 // len(prompt.encode()))),
            "the guard hook": guard_hook,
            "node -e 0": partial(measure, ["node", "-e", "0"], env),
            "peer, warm": warm_query,
            "peer, one-shot": partial(measure, peer_command("search", WORK / "peer.db", prompt), env),
        }
        base, large, huge, long_prompt, guard, node, peer_warm, peer_cold = interleaved({**hooks, **others}).values()
    ratio("peer's one-shot search / hook", peer_cold / base)
    ratio("hook / peer's warm query", base / peer_warm)
    ratio("hook / node", base / node)
    ratio("100,000 / 10,000", large / base)
    ratio("1,000,000 / 10,000", huge / base)
    ratio("1 MB prompt / 40 tokens", long_prompt / base)
    ratio("guard hook / prompt hook", guard / base)


def time_stop() -> None:
    print("\nStop hook, one new turn")
    prepare_transcript("small", 1)
    prepare_transcript("100-mb", 500)
    small, large = interleaved({name: partial(stop_hook, name) for name in ("small", "100-mb")}).values()
    ratio("100 MB transcript / small", large / small)


def time_import() -> None:
    print(f"\nImport of {IMPORTED_TURNS:,} turns, with embedding")
    fresh("imported")
    env, whole = environment("imported"), corpus.turns(IMPORTED_TURNS, corpus.TURN_CHARACTERS)
    turns = corpus.append_lines(WORK / "imported/turns.jsonl", whole)
    ours = measure([BINARY, "import", transcript_file()], env).seconds

    theirs = float(measure(peer_command("import", WORK / "imported/peer.db", turns), env).stdout)
    print(f"ours {IMPORTED_TURNS / ours:.0f} a second, the peer's {IMPORTED_TURNS / theirs:.0f}")
    ratio("our rate / the peer's", theirs / ours)


def check_scan() -> None:
    print("\nShare of the exact top 10 that the scan keeps, in percent")
    queries = WORK / "queries.txt"
    queries.write_text("\n".join(corpus.questions(200)), "utf-8")
    for size, kind in ((REAL, "real"), (LARGE, "generated")):
        kept = measure([VECTORS, "scan", database(size), queries], environment("none")).stdout
        ratio(f"{size:,} {kind} vectors", float(kept))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare_real_store()
    install()
    build_stores()
    for language, prompt in corpus.PROMPTS.items():
        time_prompts(language, prompt)
    time_stop()
    time_import()
    check_scan()


if __name__ == "__main__":
    main()
