"""The last minutes' measurements, in memory that outlives the child. It holds no picture.

A child that takes over judges them again, and so goes on with the same alerts, timers and driver.
"""

import os
import pickle
import struct
from mmap import mmap
from typing import NamedTuple

from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.monitor import Monitor
from edgedrowsy.records import EventKind, Measurement
from edgedrowsy.state import State

_SLOTS, _SLOT_BYTES, _BATCH = 512, 4096, 8  # Two minutes at 30 frames a second.
_LONGEST_BATCH_S = 0.25
_SPAN = struct.Struct("=2I")  # The first slot that counts, and the next; each only ever rises.


class Past(NamedTuple):
    measurements: list[Measurement]
    calibration: Calibration | None


class Journal:
    """A slot is whole before the span takes it in, so a kill at any moment leaves it sound."""

    def __init__(self, descriptor: int) -> None:
        self.is_first = not os.fstat(descriptor).st_size
        os.ftruncate(descriptor, (_SLOTS + 1) * _SLOT_BYTES)
        self._memory = mmap(descriptor, 0)
        self._first, self._next = _SPAN.unpack_from(self._memory)
        self._batch: list[Measurement] = []
        self._driver: str | None = None

    def read(self) -> Past:
        measurements, calibration = [], None
        for slot in range(max(self._first, self._next - _SLOTS + 1), self._next):
            start = (1 + slot % _SLOTS) * _SLOT_BYTES
            # Only this user's own processes can have written it.
            batch, calibration = pickle.loads(self._memory[start : start + _SLOT_BYTES])
            # A new child numbers occupants afresh, and the calibration is later than a sign-in's.
            measurements += [seen._replace(occupant=None, calibration=None) for seen in batch]
        return Past(measurements, calibration)

    def is_news(self, state: State) -> bool:
        """Such a state is written at once."""
        return bool(state.raised or state.cleared or state.events) or state.driver != self._driver

    def add(self, state: State, monitor: Monitor) -> None:
        assert state.measurement is not None
        if state.events and any(event.kind is EventKind.DRIVER_CHANGE for event in state.events):
            self.clear()
        batch = self._batch
        batch.append(state.measurement)
        due = len(batch) == _BATCH or abs(state.time - batch[0].time) > _LONGEST_BATCH_S
        if due or self.is_news(state):
            self._driver = state.driver
            start = (1 + self._next % _SLOTS) * _SLOT_BYTES
            content = pickle.dumps((batch, monitor.calibration))
            self._memory[start : start + _SLOT_BYTES] = content.ljust(_SLOT_BYTES)
            self._batch, self._next = [], self._next + 1
            self._memory[: _SPAN.size] = _SPAN.pack(self._first, self._next)

    def clear(self) -> None:
        self._first, self._batch = self._next, []
        self._memory[: _SPAN.size] = _SPAN.pack(self._first, self._next)
