"""Long-term memory for Claude, in Chinese and English. Start with `Memories`, or `AsyncMemories` under asyncio."""

from ._async import AsyncMemories
from ._errors import BusyError, Error, InvalidError, ModelError, NotFoundError, StoreError
from ._memories import Memories
from ._model import fetch_model
from ._types import Added, Block, Found, Memory

__all__ = [
    "Added",
    "AsyncMemories",
    "Block",
    "BusyError",
    "Error",
    "Found",
    "InvalidError",
    "Memories",
    "Memory",
    "ModelError",
    "NotFoundError",
    "StoreError",
    "fetch_model",
]
