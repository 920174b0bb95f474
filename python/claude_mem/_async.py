from __future__ import annotations

import os
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from ._memories import Memories

if TYPE_CHECKING:
    from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool

    from ._memories import Client

P = ParamSpec("P")
T = TypeVar("T")


def _in_thread(
    method: Callable[Concatenate[Memories, P], T],
) -> Callable[Concatenate[AsyncMemories, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: AsyncMemories, /, *args: P.args, **kwargs: P.kwargs) -> T:
        # Importing it takes longer than opening the store, which a program without asyncio should not pay.
        import asyncio

        return await asyncio.to_thread(method, self._memories, *args, **kwargs)

    return call


class AsyncMemories:
    """As `Memories`, with calls that are awaited. Make it before the event loop is busy: it may download the model."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        project: str = "default",
        *,
        keep_phone_numbers: bool = False,
        fetch_model: bool = True,
    ) -> None:
        self._memories = Memories(folder, project, keep_phone_numbers=keep_phone_numbers, fetch_model=fetch_model)

    remember = _in_thread(Memories.remember)
    add = _in_thread(Memories.add)
    search = _in_thread(Memories.search)
    recall = _in_thread(Memories.recall)
    brief = _in_thread(Memories.brief)
    get = _in_thread(Memories.get)
    list = _in_thread(Memories.list)
    update = _in_thread(Memories.update)
    forget = _in_thread(Memories.forget)
    forget_all = _in_thread(Memories.forget_all)
    users = _in_thread(Memories.users)
    export = _in_thread(Memories.export)
    close = _in_thread(Memories.close)

    def for_user(self, user: str | int) -> AsyncMemories:
        return _over(self._memories.for_user(user))

    def in_role(self, role: str) -> AsyncMemories:
        return _over(self._memories.in_role(role))

    def wrap(self, client: Client) -> Client:
        return self._memories.wrap(client)

    def memory_tool(self) -> BetaAsyncBuiltinFunctionTool:
        """For the tool runner of `AsyncAnthropic`."""
        from ._tool import AsyncMemoryTool

        return AsyncMemoryTool(self._memories._run_tool)

    async def __aenter__(self) -> AsyncMemories:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _over(memories: Memories) -> AsyncMemories:
    twin = object.__new__(AsyncMemories)
    twin._memories = memories
    return twin
