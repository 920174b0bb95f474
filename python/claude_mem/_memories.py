from __future__ import annotations

import builtins
import copy
import json
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from . import _model, _native, _stores
from ._errors import InvalidError
from ._types import Added, Block, Found, Memory, Metadata, Names, NoteKind, block_of, found_of, memory_of, to_json

if TYPE_CHECKING:
    from anthropic import Anthropic, AsyncAnthropic
    from anthropic.lib.tools import BetaBuiltinFunctionTool

    Client = TypeVar("Client", bound=Anthropic | AsyncAnthropic)

_WRITING = {"remember", "add", "update", "forget", "memory_tool"}


class Memories:
    """The memories of one project. `for_user` gives those of one of its users.

    The store is made in `folder` if it is not there, and a `config.toml` in that folder applies. The model is
    downloaded once; with `fetch_model=False` and no model, matching goes by words alone. Phone numbers are hidden like
    secrets, unless `keep_phone_numbers` is set. It can be shared between threads, pickled, and used after a fork.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        project: str = "default",
        *,
        keep_phone_numbers: bool = False,
        fetch_model: bool = True,
    ) -> None:
        if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
            raise InvalidError("the folder must be a path; name the one in which the store is kept")
        self._place = Path(folder).expanduser().resolve(), keep_phone_numbers
        self._names = _checked((project, None, None))
        with self._store.use() as store:
            store.open()
            if fetch_model and not store.has_model():
                _model.fetch_for(self._place[0])

    def for_user(self, user: str | int) -> Memories:
        """Acts for one user, who sees only their own memories."""
        name = str(user) if type(user) is int else user
        if not isinstance(name, str):
            raise InvalidError(f"a user is named by a str or an int, not by {type(user).__name__}")
        return self._with((self._names[0], name, self._names[2]))

    def in_role(self, role: str) -> Memories:
        """Acts in a role, which sees its own memories and those with no role."""
        return self._with((self._names[0], self._names[1], role))

    def remember(self, text: str, *, kind: NoteKind | None = None, metadata: Metadata | None = None) -> Memory:
        """Stores a note, with its secrets hidden. A restatement returns the note that exists."""
        return memory_of(self._call("remember", text=text, kind=kind, metadata=metadata))

    def add(
        self,
        messages: str | Sequence[Mapping[str, Any]],
        *,
        conversation: str | None = None,
        metadata: Metadata | None = None,
        at: datetime | None = None,
    ) -> Added:
        """Records messages in the form of the Messages API. A plain text counts as one message of the user's.

        Turns that were added before are skipped, and the user's requests to remember or forget are carried out.
        `conversation` is your own id for it, and `at` the time at which it was said.
        """
        listed = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        time = at.astimezone().isoformat() if isinstance(at, datetime) else at
        answer = self._call("add", messages=listed, conversation=conversation, metadata=metadata, at=time)
        memories = [memory_of(record) for record in answer["memories"]]
        return Added(memories, answer["forgot_all"], answer["may_want_erasure"])

    def search(
        self, query: str, limit: int = 10, *, where: Metadata | None = None, kind: str | None = None
    ) -> builtins.list[Found]:
        """The best matches, however weak they are. `where` has the values that their metadata must have."""
        answer = self._call("search", query=query, limit=limit, where=where, kind=kind)
        return [found_of(record) for record in answer["memories"]]

    def recall(self, prompt: str) -> Block:
        """The few memories that bear on `prompt`, if any do."""
        return block_of(self._call("recall", prompt=prompt))

    def brief(self) -> Block:
        """What every conversation should start with."""
        return block_of(self._call("brief"))

    def get(self, id: str) -> Memory:
        """Raises `NotFoundError` if this user has no memory with the id."""
        return memory_of(self._call("get", id=id))

    def list(
        self, limit: int | None = None, *, offset: int = 0, where: Metadata | None = None, kind: str | None = None
    ) -> builtins.list[Memory]:
        """Those that are not archived, the newest first."""
        answer = self._call("list", limit=limit, offset=offset, where=where, kind=kind)
        return [memory_of(record) for record in answer["memories"]]

    def update(self, id: str, text: str | None = None, *, metadata: Metadata | None = None) -> Memory:
        """Replaces the text, the metadata or both. The old text is erased wherever it stands."""
        return memory_of(self._call("update", id=id, text=text, metadata=metadata))

    def forget(self, id: str) -> None:
        """Erases a memory for good, and its words where other memories repeat them."""
        self._call("forget", id=id)

    def forget_all(self) -> int:
        """Erases this user from the project for good, and returns how many memories they had."""
        return len(self._call("forget_all")["forgotten"])

    def users(self) -> builtins.list[str]:
        """The users that have memories in the project."""
        return [*self._call("users")["users"]]

    def export(self) -> builtins.list[dict[str, Any]]:
        """All of this user's memories with every field, as plain JSON values that `claude-mem import` reads."""
        return [*self._call("export")["memories"]]

    def wrap(self, client: Client) -> Client:
        """A copy of an `Anthropic` or `AsyncAnthropic` client that is given these memories, and adds to them."""
        from ._client import wrap

        return wrap(client, self._store, self._names)

    def memory_tool(self) -> BetaBuiltinFunctionTool:
        """Anthropic's memory tool on this user's own files, for the `tools` of the SDK's tool runner."""
        from ._tool import MemoryTool

        return MemoryTool(self._run_tool)

    def close(self) -> None:
        """Finishes the background work, and closes the store's files. A later call opens them again."""
        _stores.close(self._store)

    def __enter__(self) -> Memories:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        project, user, role = self._names
        return f"<Memories in {self._place[0]}, {project=}, {user=}, {role=}>"

    @property
    def _store(self) -> _stores.Store:
        return _stores.store_in(*self._place)

    def _with(self, names: Names) -> Memories:
        other = copy.copy(self)
        other._names = _checked(names)
        return other

    def _run_tool(self, input: object) -> Any:
        return self._call("memory_tool", input=input)

    def _call(self, name: str, **arguments: object) -> Any:
        given = to_json({key: value for key, value in arguments.items() if value is not None})
        with self._store.use(adds_work=name in _WRITING) as store:
            return json.loads(store.call(self._names, name, given))


def _checked(names: Names) -> Names:
    try:
        _native.check_names(names)
    except (TypeError, UnicodeError):
        raise InvalidError("a project, a user and a role are each named by a str of valid Unicode") from None
    return names
