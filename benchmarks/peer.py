"""Drives mcp-memory-service through its Python API. It runs in the peer's own virtual environment.

peer.py import DATABASE TURNS   prints the seconds that storing the turns took
peer.py search DATABASE QUERY   one search, for timing the whole process
peer.py serve DATABASE          prints the seconds that each query on stdin took
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from mcp_memory_service.models.memory import Memory
from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage
from mcp_memory_service.utils.hashing import generate_content_hash


async def timed_search(store: SqliteVecMemoryStorage, query: str) -> float:
    started = time.perf_counter()
    if not await store.retrieve_hybrid(query, 10):
        sys.exit("the peer found nothing, so it is not working")
    return time.perf_counter() - started


async def main(task: str, database: str, argument: str = "") -> None:
    store = SqliteVecMemoryStorage(database)
    await store.initialize()
    if task == "import":
        started = time.perf_counter()
        for line in Path(argument).read_text("utf-8").splitlines():
            content = json.loads(line)["content"]
            memory = Memory(content=content, content_hash=generate_content_hash(content))
            await store.store(memory, skip_semantic_dedup=True)
        print(time.perf_counter() - started)
    elif task == "search":
        await timed_search(store, argument)
    else:
        for query in sys.stdin:
            print(await timed_search(store, query.strip()), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
