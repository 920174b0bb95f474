import os
import sys
from collections.abc import Callable
from pathlib import Path

from . import _native
from ._errors import ModelError


def fetch_model(
    *, source: str | os.PathLike[str] | None = None, progress: Callable[[int, int], object] | None = None
) -> None:
    """Downloads the embedding model, unless it is there. `Memories` otherwise does this on first use.

    `source` is a folder that holds the model's published files. `progress` gets the bytes that are done, and the
    total; without it, the progress goes to stderr.
    """
    fetch_for(Path.cwd(), None if source is None else Path(source), progress)


def fetch_for(store: Path, source: Path | None = None, progress: Callable[[int, int], object] | None = None) -> None:
    shown = -1

    def show(done: int, total: int) -> None:
        nonlocal shown
        if (tenths := 10 * done // total) > shown:
            shown = tenths
            print(f"claude-mem: fetching the model, {10 * tenths}% of {total // 10**6} MB", file=sys.stderr)

    try:
        _native.fetch_model(store, source, progress or show)
    except ModelError as error:
        advice = (
            "In Python, `fetch_model(source=FOLDER)` takes a copy, and `Memories(…, fetch_model=False)` does without"
        )
        raise ModelError(f"{error}. {advice}") from None
