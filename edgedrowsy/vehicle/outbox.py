"""Messages that wait, on disk too, until their receiver has them."""

import threading
from contextlib import suppress
from pathlib import Path

from edgedrowsy.files import write_atomically
from edgedrowsy.vehicle.inputs import Complaints

_PATTERN = "[0-9]" * 20 + "-*.json"
_RETRY_S = 1.0


class Outbox:
    """Memory holds the truth, and a thread makes the folder follow it, so no disk delays one."""

    def __init__(self, folder: Path, most: int) -> None:
        self._folder, self._most, self._complain = folder, most, Complaints()
        self._waiting: dict[str, bytes] = {}
        with suppress(OSError):
            for path in sorted(folder.glob(_PATTERN)):
                self._waiting[path.stem] = path.read_bytes()
        self._stored, self._count = set(self._waiting), int(max(self._waiting, default="0")[:20])
        self._changed, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def add(self, label: str, message: bytes) -> None:
        self._count += 1  # A vehicle's clock may jump, so it cannot give the order.
        self._waiting[f"{self._count:020d}-{label}"] = message
        if len(self._waiting) > self._most:
            self._complain(f"over {self._most} alerts wait, so the oldest are dropped")
            del self._waiting[next(iter(self._waiting))]
        self._changed.set()

    def waiting(self) -> dict[str, bytes]:
        """By name, oldest first."""
        return self._waiting.copy()

    def remove(self, name: str) -> None:
        self._waiting.pop(name, None)
        self._changed.set()

    def _run(self) -> None:
        closed = False
        while not closed:
            self._changed.wait(None if self._stored == self.waiting().keys() else _RETRY_S)
            self._changed.clear()
            closed, waiting = self._closed, self.waiting()
            try:
                for name in self._stored - waiting.keys():
                    (self._folder / f"{name}.json").unlink(missing_ok=True)
                    self._stored.remove(name)
                for name in sorted(waiting.keys() - self._stored):
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                    write_atomically(self._folder / f"{name}.json", waiting[name])
                    self._stored.add(name)
            except OSError as error:
                self._complain(
                    f"cannot keep alerts in {self._folder}: {error.strerror}; they wait in memory"
                )

    def close(self) -> None:
        self._closed = True
        self._changed.set()
        self._thread.join()
