"""Anthropic's memory tool, in the form that the SDK's tool runners take. The engine carries out the commands."""

from collections.abc import Callable
from typing import Any

from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaBuiltinFunctionTool, ToolError
from anthropic.types.beta import BetaMemoryTool20250818Param
from anyio.to_thread import run_sync


class _Tool:
    def __init__(self, run: Callable[[object], Any]) -> None:
        self._run = run

    def to_dict(self) -> BetaMemoryTool20250818Param:
        return {"type": "memory_20250818", "name": "memory"}

    def _output(self, input: object) -> str:
        result = self._run(input)
        if result["is_error"]:
            raise ToolError(result["content"])
        return str(result["content"])


class MemoryTool(_Tool, BetaBuiltinFunctionTool):
    def call(self, input: object) -> str:
        return self._output(input)


class AsyncMemoryTool(_Tool, BetaAsyncBuiltinFunctionTool):
    async def call(self, input: object) -> str:
        return await run_sync(self._output, input)
