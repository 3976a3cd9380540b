"""Which signal of a DBC file carries each of our values, and how it is written there."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import can
import cantools
from cantools.database import Database, Message, Signal

from edgedrowsy.errors import DataError
from edgedrowsy.io.config import refuse_unknown
from edgedrowsy.vehicle.can_link import matches

DBC_PATH = Path(__file__).with_name("edgedrowsy.dbc")
SPEED, DRIVER, COUNTER, CHECKSUM = "Speed", "Driver", "AliveCounter", "Checksum"

_ENTRY = re.compile(r"(\w+)\s*=\s*(\w+)\.(\w+)(?:\s*\*\s*(-?\d+(?:\.\d+)?))?")
_UNKNOWN = re.compile(r"unknown|invalid|sna|n/?a|(signal.?)?not.?available", re.IGNORECASE)
_KMH = {"kmh": 1.0, "kph": 1.0, "kmph": 1.0, "kmhr": 1.0, "ms": 3.6, "mps": 3.6, "mph": 1.609344}


def checksum(data: bytes) -> int:
    """CRC-8 of SAE J1850."""
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ (0x1D if crc & 0x80 else 0)) & 0xFF
    return crc ^ 0xFF


class Wire(NamedTuple):
    """One of our values in one signal. `factor` multiplies it on its way out or in."""

    ours: str
    signal: Signal
    factor: float = 1.0

    def _raw_range(self) -> tuple[int, int]:
        size = 1 << self.signal.length
        return (-size // 2, size // 2 - 1) if self.signal.is_signed else (0, size - 1)

    def _unknown(self) -> list[float]:
        """The raw values that say so. One bit has none to spare, and then says no."""
        signal, (_, highest) = self.signal, self._raw_range()
        named = [
            raw for raw, text in (signal.choices or {}).items() if _UNKNOWN.fullmatch(str(text))
        ]
        return [*named] or [math.nan if signal.is_float else highest * (signal.length > 1)]

    def _limits(self) -> tuple[float, float]:
        low, high = self.signal.minimum, self.signal.maximum
        return -math.inf if low is None else low, math.inf if high is None else high

    def to_raw(self, value: float | None) -> float:
        signal = self.signal
        if value is None:
            return self._unknown()[0]
        if self.ours == COUNTER:
            return value % (1 << signal.length)
        low, high = self._limits()
        raw = (min(max(value * self.factor, low), high) - signal.offset) / signal.scale
        lowest, highest = self._raw_range()
        return raw if signal.is_float else min(max(round(raw), lowest), highest)

    def from_raw(self, raw: float) -> float | None:
        value, (low, high) = raw * self.signal.scale + self.signal.offset, self._limits()
        slack = abs(self.signal.scale) / 2
        unknown = raw in self._unknown() or raw == self._raw_range()[1]
        return None if unknown or not low - slack <= value <= high + slack else value * self.factor


class Layout:
    """One message, with those of its signals that are ours."""

    def __init__(self, message: Message, wires: list[Wire]) -> None:
        self.message, self._wires = message, wires
        self.names = {wire.ours for wire in wires}
        self._counter: object = None
        self._check_at = next((w.signal.start // 8 for w in wires if w.ours == CHECKSUM), None)
        # J1939 files name one sender and one priority; its parameter group is what counts.
        self._j1939 = message.protocol == "j1939"
        group = 0x3FFFF00 if message.frame_id >> 16 & 0xFF >= 0xF0 else 0x3FF0000
        mask = group if self._j1939 else 0x1FFFFFFF if message.is_extended_frame else 0x7FF
        self.filter = message.frame_id & mask, mask, message.is_extended_frame
        self._unset: dict[str, Any] = {
            s.name: (Wire("", s).to_raw(None) if self._j1939 else s.raw_initial or 0)
            for s in message.signals
        }

    def copy(self) -> "Layout":
        """Each reader follows the counter for itself."""
        return Layout(self.message, self._wires)

    def _check(self, data: bytes) -> int:
        assert self._check_at is not None
        return checksum(data[: self._check_at] + data[self._check_at + 1 :])

    def write(self, values: Mapping[str, Any]) -> can.Message:
        message = self.message
        raws = self._unset | {w.signal.name: w.to_raw(values.get(w.ours)) for w in self._wires}
        data = bytearray(message.encode(raws, scaling=False, padding=self._j1939, strict=False))
        if self._check_at is not None:
            data[self._check_at] = self._check(bytes(data))
        return can.Message(
            arbitration_id=message.frame_id,
            is_extended_id=message.is_extended_frame,
            is_fd=message.is_fd or len(data) > 8,
            data=data,
        )

    def read(self, frame: can.Message) -> dict[str, float | None]:
        """Nothing for another's frame, a damaged one, or one whose sender is stuck."""
        if not matches(frame, self.filter):
            return {}
        data = bytes(frame.data)
        try:
            raws = cast(dict, self.message.decode(data, decode_choices=False, scaling=False))
        except cantools.database.DecodeError:
            return {}
        found = {w.ours: (w, raws[w.signal.name]) for w in self._wires if w.signal.name in raws}
        if CHECKSUM in found and found[CHECKSUM][1] != self._check(data):
            return {}
        if COUNTER in found:
            before, self._counter = self._counter, found[COUNTER][1]
            if before == self._counter:
                return {}
        return {ours: wire.from_raw(raw) for ours, (wire, raw) in found.items()}


class CanMap:
    def __init__(
        self, dbc: str | os.PathLike[str] | None = None, entries: str | None = None
    ) -> None:
        """`entries` is OURS=MESSAGE.SIGNAL[*FACTOR],... Without it, signals go by our own names."""
        own = _load(DBC_PATH)
        database = own if dbc is None else _load(Path(dbc))
        names = {signal.name for message in own.messages for signal in message.signals}
        wires: dict[str, list[Wire]] = defaultdict(list)
        if entries is None:
            # A name alone must not make us send a frame that is someone else's.
            messages = [m for m in database.messages if m.name in {o.name for o in own.messages}]
            if not messages:
                raise DataError(f"{dbc} has none of our messages; name its signals with can_map")
            for message in messages:
                wires[message.name] = [Wire(s.name, s) for s in message.signals if s.name in names]
        for entry in filter(None, map(str.strip, (entries or "").split(","))):
            name, wire = _read_entry(entry, database, names)
            if any(other.signal is wire.signal for other in wires[name]):
                raise DataError(f"can_map gives {name}.{wire.signal.name} two values")
            wires[name].append(wire)
        layouts = [Layout(database.get_message_by_name(name), own) for name, own in wires.items()]
        self.heard = [layout for layout in layouts if layout.names & {SPEED, DRIVER}]
        self.sent = [layout for layout in layouts if layout not in self.heard]
        for layout in self.heard:
            if layout.names - {SPEED, DRIVER, COUNTER, CHECKSUM}:
                raise DataError(f"can_map has {layout.message.name} both received and sent")
        for layout in self.sent:
            if layout.message.is_multiplexed() or layout.message.length > 64:
                raise DataError(f"{layout.message.name} is multiplexed or too long to be sent")


def _load(path: Path) -> Database:
    try:
        # Makers' files often have signals that overlap, in messages that are not ours.
        return cast(Database, cantools.database.load_file(path, "dbc", "utf-8-sig", strict=False))
    except cantools.database.UnsupportedDatabaseFormatError as error:
        raise DataError(f"{path} is not a DBC file in UTF-8 or Windows-1252: {error}") from None


def _named(name: str, known: Mapping[str, Any], what: str) -> Any:
    refuse_unknown([name], known, "can_map", what)
    return known[name]


def _read_entry(entry: str, database: Database, names: set[str]) -> tuple[str, Wire]:
    if (parts := _ENTRY.fullmatch(entry)) is None:
        raise DataError(
            f"can_map takes OURS=MESSAGE.SIGNAL or OURS=MESSAGE.SIGNAL*FACTOR, not {entry!r}"
        )
    ours, name, signal_name, factor = parts.groups()
    refuse_unknown([ours], names, "can_map", "value of ours named")
    message = _named(name, {m.name: m for m in database.messages}, "message")
    signal = _named(signal_name, {s.name: s for s in message.signals}, f"signal in {name} named")
    if ours == CHECKSUM and (signal.length, signal.start % 8) != (
        8,
        7 * (signal.byte_order == "big_endian"),
    ):
        raise DataError(f"can_map: the checksum {signal_name} must be one whole byte")
    if ours == SPEED and factor is None:
        factor = _KMH.get(re.sub(r"[^a-z]", "", (signal.unit or "").lower()))
        if factor is None:
            raise DataError(
                f"can_map: {signal_name} is not in km/h, m/s or mph; write {entry}*FACTOR for km/h"
            )
    return name, Wire(ours, signal, float(factor or 1))
