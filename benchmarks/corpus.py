"""Memories, prompts and transcripts for the benchmark, made from the texts in training/."""

import json
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

TRAINING = Path(__file__).resolve().parent.parent / "training"
# The means of real coding conversations, whose turns are stored in four or five parts.
TURN_CHARACTERS, MEMORY_CHARACTERS = 1_700, 500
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


def written_turns(count: int, characters: int) -> Iterator[tuple[str, str, str, datetime]]:
    """Conversation, prompt, answer and time. An answer is unrelated sentences in one language."""
    chance = random.Random(1)
    languages = [
        (columns("projects", slice(3 + at, 7, 2)), columns("projects", slice(1 + at, 2 + at))) for at in (0, 1)
    ]
    for number in range(count):
        is_chinese = number // 20 % 2
        prompts, sentences = languages[is_chinese]
        prompt, answer = chance.choice(prompts), chance.choice(sentences)
        # Real Chinese answers are half code and paths, and these are not, so fewer characters make as many tokens.
        while len(prompt + answer + (more := chance.choice(sentences))) < characters // (1 + is_chinese):
            answer += f"\n{more}"
        yield str(number // 20), prompt, answer, datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=number)


def turns(count: int, characters: int = MEMORY_CHARACTERS) -> Iterator[dict[str, str]]:
    """In the form of `import`, which stores each as one memory."""
    for conversation, prompt, answer, at in written_turns(count, characters):
        content = f"User: {prompt}\nClaude: {answer}"
        yield {"kind": "exchange", "content": content, "conversation": conversation, "created_at": at.isoformat()}


def transcript(count: int) -> Iterator[dict[str, object]]:
    """Whole turns, as Claude Code writes them."""
    for number, (_, prompt, answer, at) in enumerate(written_turns(count, TURN_CHARACTERS)):
        common = {"sessionId": "benchmark", "timestamp": at.isoformat()}
        reply = {"stop_reason": "end_turn", "content": [{"type": "text", "text": answer}]}
        yield {**common, "type": "user", "uuid": str(number), "message": {"content": prompt}}
        yield {**common, "type": "assistant", "message": reply}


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
