"""What the calls return, and how they travel as JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any, Literal

from ._errors import InvalidError

Metadata = Mapping[str, Any]
NoteKind = Literal["constraint", "preference", "decision", "fact", "progress"]
# A project, a user and a role.
Names = tuple[str, str | None, str | None]


@dataclass(frozen=True)
class Memory:
    id: str
    kind: str
    """A kind of note, "exchange" for a piece of a conversation, or "document" for a file."""
    content: str
    """The text, after redaction."""
    metadata: dict[str, Any]
    project: str | None
    user: str | None
    role: str | None
    status: str
    """It is "active", "proposed" for a note that was only guessed, or "archived"."""
    source: str
    conversation: str | None
    ref: str | None
    """The path of a file of the memory tool, or an importer's own key."""
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Found(Memory):
    score: float
    """Higher is better. Only the scores of one search can be compared."""


@dataclass(frozen=True)
class Block:
    text: str
    """Ready to put in front of the user's words. It is empty when there is nothing to say."""
    memories: list[Memory]


@dataclass(frozen=True)
class Added:
    memories: list[Memory]
    """The exchanges that hold the new turns, and the notes that were taken from them."""
    forgot_all: bool
    """The user asked to be forgotten, and all that came before that request has been erased."""
    may_want_erasure: bool
    """The last turn may ask for that, but not plainly. It was not stored and nothing was erased, so ask the user."""


def memory_of(record: dict[str, Any]) -> Memory:
    return Memory(**_fields(record))


def found_of(record: dict[str, Any]) -> Found:
    return Found(**_fields(record), score=record["score"])


def block_of(answer: dict[str, Any]) -> Block:
    return Block(answer["text"], [memory_of(record) for record in answer["memories"]])


def to_json(value: object) -> bytes:
    try:
        # Half of a surrogate pair, as a cut emoji leaves, is no reason to lose a message.
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain).encode("utf-8", "replace")
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidError(f"an argument is not JSON ({error}); give texts, numbers, lists and dicts") from None


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    # The SDK's own blocks, as in `reply.content`.
    if dump := getattr(value, "model_dump", None):
        return dump(mode="json", by_alias=True, exclude_unset=True)
    raise TypeError(f"it holds a {type(value).__name__}")


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    fields = {name: record.get(name) for name in Memory.__dataclass_fields__}
    times = {name: _time(record[name]) for name in ("created_at", "updated_at")}
    return fields | times | {"metadata": record.get("metadata", {})}


def _time(text: str) -> datetime:
    # Python 3.10 reads neither the Z nor a fraction of another length than six.
    whole = re.sub(r"(?:\.(\d*))?Z$", lambda end: f".{end[1] or '':0<6.6}", text)
    return datetime.fromisoformat(whole).replace(tzinfo=timezone.utc)
