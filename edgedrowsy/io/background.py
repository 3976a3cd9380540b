"""Does a run's writing on threads of its own: a slow or full disk must never hold up an alert."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
_BATCH, _NAP_S = 64, 0.1


def complain(text: str) -> None:
    with suppress(OSError):  # That may be on the same full disk.
        print(f"edgedrowsy: {text}", file=sys.stderr, flush=True)


class Background(Generic[_Item]):
    def __init__(
        self,
        name: str,
        write: Callable[[_Item], object],
        live: bool,
        most: int = 20_000,
        finish: Callable[[], object] = bool,
        retries: bool = False,
    ) -> None:
        """With `most` items waiting, a file's frames wait too, but a `live` source's are dropped.

        After a failure it writes no more, unless it `retries` with each later item.
        """
        self._name, self._write, self._finish = name, write, finish
        self._live, self._most, self._retries = live, most, retries
        self._items: deque[_Item] = deque()
        self._due, self._room = threading.Event(), threading.Event()
        self._closed = self._dropped = False
        self.error: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def put(self, item: _Item, vital: bool = False) -> None:
        while len(self._items) >= self._most and not vital:
            if self._live:
                self._dropped = True
                return
            self._room.clear()
            self._due.set()
            self._room.wait(_NAP_S)
        self._items.append(item)
        if self._live or len(self._items) == _BATCH:
            self._due.set()

    def _run(self) -> None:
        while not self._closed or self._items:
            self._due.wait(_NAP_S)
            self._due.clear()
            while self._items:
                item = self._items.popleft()
                if self.error is None or self._retries:
                    self._attempt(lambda: self._write(item))  # noqa: B023
            self._room.set()
            if self._dropped and self.error is None:
                self._retries = True
                self.fail(OSError("it cannot keep up, so parts are missing"))
        self._attempt(self._finish)

    def _attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:  # Whatever it is, the monitoring matters more.
            self.fail(error)
        except SystemExit:  # The console's answer to a reader that has left.
            self.fail(BrokenPipeError())

    def fail(self, error: Exception) -> None:
        if self.error is None and not isinstance(error, BrokenPipeError):
            why = getattr(error, "strerror", None) or error
            complain(f"cannot write {self._name}: {why}. The monitoring goes on.")
        self.error = self.error or error

    def close(self) -> None:
        """Waits for all that has been put."""
        self._closed = True
        self._due.set()
        self._thread.join()
