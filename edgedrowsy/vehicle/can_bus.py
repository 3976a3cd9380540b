"""A CAN bus: the signals and alerts out, and the speed and the driver in."""

import os
from typing import Any

import can

from edgedrowsy.records import EyeState
from edgedrowsy.state import TIMESCALES_S, Alert, State, Status
from edgedrowsy.vehicle import signals
from edgedrowsy.vehicle.can_link import Filter, Link
from edgedrowsy.vehicle.can_map import COUNTER, DBC_PATH, DRIVER, SPEED, CanMap, Layout, checksum
from edgedrowsy.vehicle.can_standards import J1939Driver, J1939Speed, ObdSpeed
from edgedrowsy.vehicle.inputs import Inputs
from edgedrowsy.vehicle.output import AlertChange, Output

__all__ = ["DBC_PATH", "CanInput", "CanOutput", "checksum"]

_SPEEDS, _DRIVERS = (None, "auto", "can", "j1939", "obd", "obd-ask"), (None, "can", "j1939")


def _values(state: State | None, enabled: bool) -> dict[str, Any]:
    values: dict[str, Any] = {
        name.rpartition(".")[2]: value for name, value in signals.to_signals(state, enabled).items()
    }
    values |= {alert.title(): bool(state and alert in state.alerts) for alert in Alert}
    if state:
        values |= {"Status": list(Status).index(state.status), "Level": state.level}
        values["EyeState"] = list(EyeState).index(state.eye_state)
        values |= {"Openness": state.openness, "Perclos": state.perclos if state.coverage else None}
        values |= {
            f"Drowsy{s}s": p for s, p in zip(TIMESCALES_S, state.probabilities or (), strict=False)
        }
    return values


class _Mapped:
    """One of our inputs, from the signal that the map gives it."""

    def __init__(self, name: str, can_map: CanMap, inputs: Inputs) -> None:
        self._name, self._inputs = name, inputs
        self._layouts: list[Layout] = [each.copy() for each in can_map.heard if name in each.names]
        if not self._layouts:
            raise ValueError(f"can_map names no signal for {name}")
        self.filters: tuple[Filter, ...] = tuple(layout.filter for layout in self._layouts)

    def hear(self, frame: can.Message) -> None:
        for layout in self._layouts:
            if self._name in (values := layout.read(frame)):
                value = values[self._name]
                if self._name == SPEED:
                    self._inputs.hear_speed(value, frame.arbitration_id)
                else:
                    self._inputs.hear_driver(f"{value:.0f}" if value else "")


class CanInput(Inputs):
    """It only listens, unless `speed` is "obd-ask"."""

    def __init__(
        self,
        bus: str | can.BusABC,
        *,
        speed: str | None = "auto",
        driver: str | None = None,
        dbc: str | os.PathLike[str] | None = None,
        can_map: str | None = None,
    ) -> None:
        """`bus` is "interface:channel", such as "socketcan:can0", or a python-can bus of yours.

        A source of "can" is a signal of `dbc`, as `can_map` says; by default, of our own file.
        "auto" is that if the map has a speed, and else none.
        """
        super().__init__()
        if speed not in _SPEEDS or driver not in _DRIVERS:
            raise ValueError(f"speed must be one of {_SPEEDS}, and driver one of {_DRIVERS}")
        self.map = CanMap(dbc, can_map)
        if speed == "auto":
            speed = "can" if any(SPEED in layout.names for layout in self.map.heard) else None
        obd, self._readers = ObdSpeed(self), list[Any]()
        if speed:
            standard = J1939Speed(self) if speed == "j1939" else obd
            self._readers.append(_Mapped(SPEED, self.map, self) if speed == "can" else standard)
        if driver:
            self._readers.append(
                _Mapped(DRIVER, self.map, self) if driver == "can" else J1939Driver(self)
            )
        link = self.link = Link(bus)
        filters = [each for reader in self._readers for each in reader.filters]
        link.listen(filters, self._hear, lambda: obd.ask(link) if speed == "obd-ask" else None)

    def _hear(self, frame: can.Message) -> None:
        for reader in self._readers:
            reader.hear(frame)

    def close(self) -> None:
        self.link.close()

    def __enter__(self) -> "CanInput":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class CanOutput(Output):
    def __init__(self, bus: str | can.BusABC, **options: Any) -> None:
        """It takes `CanInput`'s options, and sends the other messages of the same map."""
        self._input, self._counter = CanInput(bus, **options), 0
        super().__init__(self._input)
        self._thread.start()

    def _send(self, state: State | None, changes: list[AlertChange], enabled: bool) -> None:
        self._counter += 1
        values = _values(state, enabled) | {COUNTER: self._counter}
        self._input.link.send([layout.write(values) for layout in self._input.map.sent])

    def _disconnect(self) -> None:
        self._input.close()
