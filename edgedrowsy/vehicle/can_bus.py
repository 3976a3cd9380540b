"""The VSS signals, the alerts and the probabilities, on a CAN bus, as edgedrowsy.dbc lays out."""

from pathlib import Path
from typing import Any, cast

import can
import cantools

from edgedrowsy.records import EyeState
from edgedrowsy.state import TIMESCALES_S, Alert, State, Status
from edgedrowsy.vehicle import signals
from edgedrowsy.vehicle.output import AlertChange, Output

DBC_PATH = Path(__file__).with_name("edgedrowsy.dbc")
_SEND_TIMEOUT_S = 0.05


def checksum(data: bytes) -> int:
    """CRC-8 of SAE J1850. Each frame's last byte is that of its first seven."""
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ (0x1D if crc & 0x80 else 0)) & 0xFF
    return crc ^ 0xFF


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


class CanOutput(Output):
    def __init__(self, bus: str | can.BusABC) -> None:
        """`bus` is "interface:channel", such as "socketcan:can0", or a python-can bus of yours."""
        super().__init__()
        self._owned = isinstance(bus, str)
        if isinstance(bus, str):
            interface, _, channel = bus.partition(":")
            if not (interface and channel):
                raise ValueError(
                    f"the CAN bus must be interface:channel, such as socketcan:can0, not {bus!r}"
                )
            try:
                bus = can.Bus(channel, interface)
            except (can.CanError, OSError) as error:
                raise OSError(f"cannot open the CAN bus {bus}: {error}") from None
        database = cast(cantools.database.Database, cantools.database.load_file(DBC_PATH))
        *self._messages, self._speed_message = map(
            database.get_message_by_name, ("DMS_Status", "DMS_Detail", "Vehicle_Speed")
        )
        self._bus, self._counter = bus, 0
        self._speed_counter: object = None
        self._notifier = can.Notifier(bus, [self._on_frame], timeout=0.1)
        self._thread.start()

    def _on_frame(self, frame: can.Message) -> None:
        data = bytes(frame.data)
        ours = frame.arbitration_id == self._speed_message.frame_id and not frame.is_extended_id
        if ours and len(data) == 8 and data[7] == checksum(data[:7]):
            values = cast(dict, self._speed_message.decode(data))
            if values["AliveCounter"] != self._speed_counter:  # Or its sender is stuck.
                self._speed_counter = values["AliveCounter"]
                self._hear_speed(None if values["Speed"] == "unknown" else values["Speed"])

    def _send(self, state: State | None, changes: list[AlertChange], enabled: bool) -> None:
        self._counter = (self._counter + 1) % 16
        values = {**_values(state, enabled), "AliveCounter": self._counter, "Checksum": 0}
        try:
            for message in self._messages:
                known = ((signal.name, values.get(signal.name)) for signal in message.signals)
                data = message.encode(
                    {name: "unknown" if v is None else v + 0 for name, v in known}
                )[:7]
                frame = can.Message(
                    arbitration_id=message.frame_id,
                    is_extended_id=False,
                    data=[*data, checksum(data)],
                )
                self._bus.send(frame, _SEND_TIMEOUT_S)
            self._complain(None)
        except (can.CanError, OSError) as error:
            self._complain(f"cannot send on the CAN bus: {error}; still trying")

    def _disconnect(self) -> None:
        self._notifier.stop()
        if self._owned:
            self._bus.shutdown()
