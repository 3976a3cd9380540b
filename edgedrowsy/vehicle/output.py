"""What the outputs share: the frame loop only leaves its state here, and a thread sends it."""

import logging
import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple, TypeVar

from edgedrowsy.state import NO_ALERTS, Alert, State, edges, in_order

PERIOD_S = 0.1
STALLED_S = 1.0  # With no new state for this long, receivers are told of an error.
SPEED_LIFE_S = 2.0
MOST_CHANGES = 10_000

log = logging.getLogger("edgedrowsy")
_Self = TypeVar("_Self", bound="Output")


class AlertChange(NamedTuple):
    alert: Alert
    active: bool
    time: float  # The state's.
    unix_time: float


class Output(ABC):
    def __init__(self) -> None:
        self._newest: tuple[State | None, float] = None, -math.inf
        self._speed: tuple[float | None, float] = None, -math.inf
        self._changes: deque[AlertChange] = deque(maxlen=MOST_CHANGES)
        self._wake, self._closing = threading.Event(), False
        self._trouble: str | None = None
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)

    def publish(self, state: State) -> None:
        """Never blocks, whatever the receiver does."""
        before, _ = self._newest
        self._newest = state, time.monotonic()
        # Not `state.raised`: a caller may publish only some states, or a watchdog's among them.
        raised, cleared = edges(before.alerts if before else NO_ALERTS, state.alerts)
        if raised or cleared:
            self._changes.extend(
                AlertChange(alert, alert in raised, state.time, time.time())
                for alert in in_order(raised | cleared)
            )
            self._wake.set()

    @property
    def speed_kmh(self) -> float | None:
        """The vehicle's speed, for `Monitor.update`; None once it is 2 s old."""
        speed_kmh, at = self._speed
        return speed_kmh if time.monotonic() - at < SPEED_LIFE_S else None

    def _hear_speed(self, speed_kmh: float | None) -> None:
        known = speed_kmh is not None and math.isfinite(speed_kmh)
        self._speed = speed_kmh if known else None, time.monotonic()

    def _complain(self, trouble: str | None) -> None:
        """Once for each new trouble, however often it is met."""
        if trouble and trouble != self._trouble:
            log.warning(trouble)
        self._trouble = trouble

    def _run(self) -> None:
        while True:
            self._wake.wait(PERIOD_S)
            self._wake.clear()
            closing, (state, at) = self._closing, self._newest
            changes = [self._changes.popleft() for _ in range(len(self._changes))]
            self._send(state if time.monotonic() - at < STALLED_S else None, changes, enabled=True)
            if closing:
                return

    @abstractmethod
    def _send(self, state: State | None, changes: list[AlertChange], enabled: bool) -> None: ...

    @abstractmethod
    def _disconnect(self) -> None: ...

    def close(self, failed: bool = False) -> None:
        """Receivers are told that monitoring is off or, if it `failed`, in error."""
        if self._closing:
            return
        self._closing = True
        self._wake.set()
        self._thread.join()
        self._send(None, [], enabled=failed)
        self._disconnect()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.close(failed=error_type not in (None, KeyboardInterrupt))
