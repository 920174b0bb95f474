#!/usr/bin/env python3
"""Times the prompt hook on an encrypted store beside a plain one, and weighs the import of a 200 MB export.

It needs Linux, dbus-daemon and gnome-keyring-daemon.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import uuid
from functools import partial
from itertools import count, cycle, islice

import corpus
from run import BINARY, REAL, WORK, Sample, environment, fresh, interleaved, measure, prepare_real_store, ratio

EXPORT_BYTES = 200_000_000


def hook(env: dict[str, str], prompt: str) -> Sample:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": str(uuid.uuid4()), "cwd": str(WORK), "prompt": prompt}
    return measure([BINARY, "hook"], env, json.dumps(event))


def copy_of_store(name: str, **variables: str) -> dict[str, str]:
    fresh(name)
    shutil.copytree(WORK / str(REAL), WORK / name, dirs_exist_ok=True)
    return environment(name) | variables


def time_encryption(bus: str) -> None:
    stores = {
        "plain": copy_of_store("plain"),
        "key in the environment": copy_of_store("with-variable", CLAUDE_MEM_KEY=secrets.token_hex(32)),
        "key in the keyring": copy_of_store("with-keyring", DBUS_SESSION_BUS_ADDRESS=bus),
    }
    measure([BINARY, "encrypt"], stores["key in the environment"])
    measure([BINARY, "encrypt", "--keyring"], stores["key in the keyring"])
    for language, prompt in corpus.PROMPTS.items():
        print(f"\nPrompt hook, {language}")
        plain, by_variable, by_keyring = interleaved(
            {name: partial(hook, env, prompt) for name, env in stores.items()}
        ).values()
        ratio("key in the environment / plain", by_variable / plain)
        ratio("key in the keyring / plain", by_keyring / plain)


def weigh_import() -> None:
    """Without the model, whose vectors would take hours. Embedding holds 64 memories at a time."""
    path, texts = WORK / "conversations.json", cycle(turn["content"] for turn in corpus.turns(9973))
    with path.open("w", encoding="utf-8") as file:
        for number in count():
            messages = [
                {
                    "sender": sender,
                    "text": (text := " ".join(islice(texts, size))),
                    "content": [{"type": "text", "text": text}],
                }
                for sender, size in [("human", 1), ("assistant", 8)] * 10
            ]
            file.write(("," if number else "[") + json.dumps({"uuid": number, "chat_messages": messages}))
            if file.tell() >= EXPORT_BYTES:
                file.write("]")
                break
    fresh("large")
    sample = measure([BINARY, "import", path, "--json"], environment("large") | {"CLAUDE_MEM_MODELS": "none"})
    print(
        f"\nA claude.ai export of 200 MB: {sample.stdout.strip()}, {sample.seconds:.0f} s, peak {sample.peak_mb:.0f} MB"
    )


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare_real_store()
    fresh("session")
    env = environment("none") | {"HOME": str(WORK / "session"), "XDG_RUNTIME_DIR": str(WORK / "session")}
    os.chmod(WORK / "session", 0o700)
    start_bus = ["dbus-daemon", "--session", "--nofork", "--print-address"]
    with subprocess.Popen(start_bus, env=env, stdout=subprocess.PIPE, text=True) as bus:
        try:
            assert bus.stdout
            env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
            measure(["gnome-keyring-daemon", "--unlock", "--components=secrets"], env, "password")
            time_encryption(env["DBUS_SESSION_BUS_ADDRESS"])
        finally:
            bus.terminate()
    weigh_import()


if __name__ == "__main__":
    main()
