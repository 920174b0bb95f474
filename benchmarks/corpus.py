"""Memories, prompts and transcripts for the benchmark, made from the texts in training/."""

import json
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

TRAINING = Path(__file__).resolve().parent.parent / "training"
# Each is 40 tokens long to the encoder.
PROMPTS = {
    "English": "The nightly export keeps failing for large accounts since we changed the pagination, so find out what "
    "we decided about timeouts and retries, then fix the worker and add a regression test for it.",
    "Chinese": "改了分页之后，大客户的夜间导出任务总是失败，先查一下我们当时对超时和重试是怎么定的，再修好它。",
}


def columns(folder: str, wanted: slice) -> list[str]:
    rows = (line for file in sorted((TRAINING / folder).iterdir()) for line in file.read_text("utf-8").splitlines())
    return [cell.replace("\\n", "\n") for row in rows for cell in row.split("\t")[wanted]]


def questions(count: int) -> list[str]:
    return random.Random(1).sample(columns("projects", slice(3, 7)), count)


def turns(count: int) -> Iterator[dict[str, str]]:
    """A prompt with an unrelated memory as its answer, in one language, in conversations of twenty turns."""
    chance = random.Random(1)
    languages = [
        (columns("projects", slice(3 + at, 7, 2)), columns("projects", slice(1 + at, 2 + at))) for at in (0, 1)
    ]
    for number in range(count):
        prompts, answers = languages[number // 20 % 2]
        yield {
            "kind": "exchange",
            "content": f"{chance.choice(prompts)}\n{chance.choice(answers)}",
            "conversation": str(number // 20),
            "created_at": (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=number)).isoformat(),
        }


def transcript_turn(name: str, tool_output_bytes: int) -> list[dict[str, object]]:
    result = {"type": "tool_result", "tool_use_id": name, "content": "x" * tool_output_bytes}
    answer = {"type": "text", "text": f"Step {name} failed because its lock file was stale. " * 5}
    return [
        {"type": "user", "uuid": name, "message": {"content": f"Why did step {name} fail?"}},
        {"type": "user", "message": {"content": [result]}},
        {"type": "assistant", "message": {"stop_reason": "end_turn", "content": [answer]}},
    ]


def append_lines(path: Path, records: Iterable[object]) -> Path:
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path
