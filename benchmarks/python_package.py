"""Compares the Python package with mem0's, whose inference is off. docs/benchmarks.md has the method.

    pip install . mem0ai==2.2.1 fastembed stop-words
    python benchmarks/python_package.py LOCOMO.jsonl FOLDER

Each line of the file is a conversation: {"corpus", "memories": [{"ref", "speaker", "content", "conversation",
"created_at"}], "queries": [{"text", "gold"}]}. The large stores are kept in FOLDER, since filling them takes minutes.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from statistics import mean, median
from typing import Any

os.environ.update(MEM0_TELEMETRY="False", HF_HUB_DISABLE_TELEMETRY="1")

USERS, EACH, ROUNDS = 1000, 100, 30
PEER_MODEL = "Xenova/all-MiniLM-L6-v2"
Turn = dict[str, str]


def spoken(turn: Turn) -> str:
    return f"{turn['speaker']}: {turn['content']}"


class Ours:
    def __init__(self, folder: Path) -> None:
        from claude_mem import Memories

        self.folder, self.memories = folder, Memories(folder, "bench")

    def add(self, user: str, turn: Turn) -> None:
        at = datetime.fromisoformat(turn["created_at"])
        self.memories.for_user(user).add(
            spoken(turn), conversation=turn["conversation"], metadata={"ref": turn["ref"]}, at=at
        )

    def search(self, user: str, query: str) -> list[str]:
        return [found.metadata.get("ref", "") for found in self.memories.for_user(user).search(query, 10)]

    def settle(self, user: str) -> None:
        """`add` leaves the vector for later, and a search of that user's memories waits for it."""
        self.memories.for_user(user).search("")

    def finish(self) -> None:
        self.memories.close()

    def fill(self, rows: Iterator[tuple[str, Turn]]) -> None:
        lines = (json.dumps(turn | {"user": user, "project": "bench"}) + "\n" for user, turn in rows)
        (path := self.folder / "fill.jsonl").write_text("".join(lines), "utf-8")
        command = [str(Path(sys.executable).with_name("claude-mem")), "import", str(path)]
        subprocess.run(command, env=os.environ | {"CLAUDE_MEM_HOME": str(self.folder)}, check=True)


class Mem0:
    """With its default store, Qdrant in the process, and its quickest local embedder."""

    def __init__(self, folder: Path) -> None:
        os.environ["MEM0_DIR"] = str(folder)
        from fastembed import SparseTextEmbedding, TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from mem0 import Memory
        from stop_words import get_stop_words

        if all(known["model"] != PEER_MODEL for known in TextEmbedding.list_supported_models()):
            TextEmbedding.add_custom_model(PEER_MODEL, PoolingType.MEAN, True, ModelSource(hf=PEER_MODEL), 384)
        store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
        self.memory = Memory.from_config(
            {
                # It must have a model, which is never called.
                "llm": {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:9"}},
                "embedder": {"provider": "fastembed", "config": {"model": PEER_MODEL}},
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
            }
        )
        # Its search by words downloads only a list of stop words, and is left out if that fails.
        (folder / "english.txt").write_text("\n".join(get_stop_words("english")), "utf-8")
        self.memory.vector_store._bm25_encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(folder))

    def add(self, user: str, turn: Turn) -> None:
        self.memory.add(spoken(turn), user_id=user, metadata={"ref": turn["ref"]}, infer=False)

    def search(self, user: str, query: str) -> list[str]:
        found = self.memory.search(query, filters={"user_id": user}, top_k=10, threshold=0)["results"]
        return [one["metadata"]["ref"] for one in found]

    def settle(self, user: str) -> None:
        """`add` has left nothing for later."""

    def finish(self) -> None:
        self.memory.vector_store.client.close()

    def fill(self, rows: Iterator[tuple[str, Turn]]) -> None:
        """Writes what `add` would, but embeds each text once."""
        vectors: dict[str, list[float]] = {}
        for user, turn in rows:
            text = spoken(turn)
            if text not in vectors:
                vectors[text] = self.memory.embedding_model.embed(text)
            payload = {"data": text, "text_lemmatized": text, "user_id": user, "role": "user", "ref": turn["ref"]}
            self.memory.vector_store.insert([vectors[text]], [payload], [str(uuid.uuid4())])


SYSTEMS: dict[str, type[Ours] | type[Mem0]] = {"claude-mem": Ours, "mem0": Mem0}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def first_result(name: str, folder: Path, user: str, query: str) -> float:
    command = [sys.executable, __file__, "--search", name, str(folder), user, query]
    return median(seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(3))


def recall(name: str, corpora: list[Any], folder: Path) -> dict[str, float]:
    system, shares = SYSTEMS[name](folder), []
    for corpus in corpora:
        for turn in corpus["memories"]:
            system.add(corpus["corpus"], turn)
    system.finish()
    system = SYSTEMS[name](folder)
    for corpus in corpora:
        for query in corpus["queries"]:
            # A note that was taken from a turn has that turn's ref, and takes up a place.
            found = system.search(corpus["corpus"], query["text"])
            shares.append([len(set(found[:k]) & set(query["gold"])) / len(query["gold"]) for k in (5, 10)])
    system.finish()
    start = first_result(name, folder, corpora[0]["corpus"], corpora[0]["queries"][0]["text"])
    at_5, at_10 = (100 * mean(column) for column in zip(*shares, strict=True))
    return {"R@5": at_5, "R@10": at_10, "first result, LoCoMo store, ms": 1000 * start}


def speed(corpora: list[Any], folder: Path) -> dict[str, dict[str, float]]:
    turns, chance = [turn for corpus in corpora for turn in corpus["memories"]], random.Random(1)
    queries = chance.sample([query["text"] for corpus in corpora for query in corpus["queries"]], ROUNDS)
    for name, kind in SYSTEMS.items():
        if not (filled := folder / name / "filled").exists():
            filled.parent.mkdir(parents=True)
            system = kind(filled.parent)
            system.fill((str(user), turn) for user in range(USERS) for turn in random.Random(user).sample(turns, EACH))
            system.finish()
            filled.touch()
    times = {name: {"first result, ms": [first_result(name, folder / name, "7", queries[0])]} for name in SYSTEMS}
    systems = {name: kind(folder / name) for name, kind in SYSTEMS.items()}
    for query in queries:
        user, turn = str(chance.randrange(USERS)), chance.choice(turns) | {"conversation": str(uuid.uuid4())}
        for name, system in systems.items():
            found, added = seconds(system.search, user, query), seconds(system.add, user, turn)
            whole = added + seconds(system.settle, user)
            for task, took in {"search, ms": found, "add, ms": added, "add and its vector, ms": whole}.items():
                times[name].setdefault(task, []).append(took)
    return {name: {task: 1000 * median(each) for task, each in tasks.items()} for name, tasks in times.items()}


def main(locomo: str, folder: str) -> None:
    corpora = [json.loads(line) for line in Path(locomo).read_text("utf-8").splitlines()]
    figures = speed(corpora, Path(folder).resolve())
    for name in SYSTEMS:
        with tempfile.TemporaryDirectory() as empty:
            figures[name] |= recall(name, corpora, Path(empty))
    for measure, ours in figures["claude-mem"].items():
        theirs = figures["mem0"][measure]
        print(f"{measure:32}{ours:10.1f}{theirs:10.1f}   mem0 over ours: {theirs / ours:.2f}")


if __name__ == "__main__":
    if sys.argv[1] == "--search":
        name, store, user, query = sys.argv[2:]
        if not SYSTEMS[name](Path(store)).search(user, query):
            sys.exit(f"{name} found nothing, so it is not working")
    else:
        main(*sys.argv[1:])
