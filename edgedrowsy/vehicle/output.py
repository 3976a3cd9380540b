"""What the outputs share: the frame loop only leaves its state here, and a thread sends it."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple, TypeVar

from edgedrowsy.state import NO_ALERTS, Alert, State, edges, in_order
from edgedrowsy.vehicle.inputs import Inputs

PERIOD_S = 0.1
STALLED_S = 1.0  # With no new state for this long, receivers are told of an error.
MOST_CHANGES = 10_000

_Self = TypeVar("_Self", bound="Output")


class AlertChange(NamedTuple):
    alert: Alert
    active: bool
    time: float  # The state's.
    unix_time: float
    driver: str | None  # Whose alert it is.
    cause: str | None  # None as it ends.
    evidence: str | None


class Output(ABC):
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._newest: tuple[State | None, float] = None, -math.inf
        self._changes: deque[AlertChange] = deque(maxlen=MOST_CHANGES)
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name=type(self).__name__, daemon=True)

    def publish(self, state: State, evidence: str | None = None) -> None:
        """Never blocks, whatever the receiver does. `evidence` names the clip of any new alert."""
        before, _ = self._newest
        self._newest = state, time.monotonic()
        # Not `state.raised`: a caller may publish only some states, or a watchdog's among them.
        raised, cleared = edges(before.alerts if before else NO_ALERTS, state.alerts)
        if raised or cleared:
            times = state.time, time.time()
            for alert in in_order(raised | cleared):
                if alert in raised:
                    cause = state.reasons[alert].cause if alert in state.reasons else None
                    change = AlertChange(alert, True, *times, state.driver, cause, evidence)
                else:
                    change = AlertChange(alert, False, *times, before and before.driver, None, None)
                self._changes.append(change)
            self._wake.set()

    @property
    def speed_kmh(self) -> float | None:
        """The vehicle's speed, for `Monitor.update`; None once it is 2 s old."""
        return self.inputs.speed_kmh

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
