"""The open stores of this process, the thread that does their background work, and what a fork needs."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import _native
from ._errors import Error

log = logging.getLogger("claude_mem")

# Work is gathered for so long, and another process that needs a store to itself waits no longer.
_TICK_SECONDS = 0.25
_TIDY_SECONDS = 60
_EXIT_SECONDS = 10
# A program with a folder for each tenant must not run out of file handles.
_IDLE_SECONDS = 5


class Store:
    def __init__(self, folder: Path, keeps_phone_numbers: bool) -> None:
        self._native = _native.Store(folder, keeps_phone_numbers)
        self._work_at = 0.0
        self._used_at = 0.0
        self._is_open = False
        self._working = threading.Lock()

    @contextmanager
    def use(self, *, adds_work: bool = False) -> Iterator[_native.Store]:
        with _process.call():
            self._is_open = True
            try:
                yield self._native
            finally:
                self._used_at = time.monotonic()
                if adds_work:
                    self._work_at = 0.0

    def keep_up(self) -> bool:
        """Does a little of what is due, and returns whether more is left."""
        with self._working:
            if not self._is_open or time.monotonic() < self._work_at:
                if time.monotonic() > self._used_at + _IDLE_SECONDS:
                    self._native.close()
                self._native.close_if_wanted()
                return False
            self._work_at = time.monotonic() + _TIDY_SECONDS
            try:
                if self._native.keep_up():
                    self._work_at = 0.0
            except Error as error:
                log.warning("the background work failed: %s", error)
            return self._work_at == 0.0

    def close(self, deadline: float = float("inf")) -> None:
        while self.keep_up() and time.monotonic() < deadline:
            pass
        with self._working:
            self._is_open = False
            self._native.close()


class _Process:
    def __init__(self) -> None:
        self.stores: dict[tuple[Path, bool], Store] = {}
        self.start_afresh()

    def start_afresh(self) -> None:
        self.changed = threading.Condition()
        self.calls = 0
        self.is_pausing = False
        self.worker: tuple[threading.Thread, threading.Event] | None = None

    @contextmanager
    def call(self) -> Iterator[None]:
        with self.changed:
            self.changed.wait_for(lambda: not self.is_pausing)
            self.calls += 1
            if self.worker is None:
                stop = threading.Event()
                self.worker = threading.Thread(target=self.work, args=[stop], name="claude-mem", daemon=True), stop
                self.worker[0].start()
        try:
            yield
        finally:
            with self.changed:
                self.calls -= 1
                self.changed.notify_all()

    def work(self, stop: threading.Event) -> None:
        while not stop.wait(0 if any([store.keep_up() for store in list(self.stores.values())]) else _TICK_SECONDS):
            pass

    def pause(self) -> None:
        """Returns when no call runs and the worker has ended. New calls wait for `resume`."""
        with self.changed:
            self.changed.wait_for(lambda: not self.is_pausing)
            self.is_pausing = True
            self.changed.wait_for(lambda: self.calls == 0)
            worker, self.worker = self.worker, None
        if worker:
            worker[1].set()
            worker[0].join()

    def resume(self) -> None:
        with self.changed:
            self.is_pausing = False
            self.changed.notify_all()

    def before_fork(self) -> None:
        # A connection of SQLite that crosses a fork can damage the store, even if the child only opens another.
        self.pause()
        for store in list(self.stores.values()):
            store._native.close()

    def at_exit(self) -> None:
        self.pause()
        deadline = time.monotonic() + _EXIT_SECONDS
        for store in list(self.stores.values()):
            store.close(deadline)
        self.resume()


_process = _Process()
atexit.register(_process.at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_process.before_fork, after_in_parent=_process.resume, after_in_child=_process.start_afresh
    )


def store_in(folder: Path, keeps_phone_numbers: bool) -> Store:
    """A program may make a `Memories` for each request, so those of one folder share their connections."""
    with _process.changed:
        if (folder, keeps_phone_numbers) not in _process.stores:
            _process.stores[folder, keeps_phone_numbers] = Store(folder, keeps_phone_numbers)
        return _process.stores[folder, keeps_phone_numbers]


def close(store: Store) -> None:
    with _process.call():
        store.close()
