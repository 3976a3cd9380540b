"""The frames of J1939 and OBD-II that need no DBC file: speed, and the tachograph's driver card."""

import time

import can

from edgedrowsy.vehicle.can_link import Filter, Link, matches
from edgedrowsy.vehicle.inputs import Inputs

_GROUP, _BROADCAST = 0x3FFFF00, 0xFF


def _group(frame: can.Message) -> int | None:
    """A J1939 frame's parameter group, with its destination if it has one."""
    return (frame.arbitration_id & _GROUP) >> 8 if frame.is_extended_id else None


class J1939Speed:
    """Wheel-based speed: SPN 84, in CCVS."""

    _CCVS, _FIRST_FLAG = 0xFEF1, 0xFB00  # From there up, values are errors or "not available".
    filters: tuple[Filter, ...] = ((_CCVS << 8, _GROUP, True),)

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def hear(self, frame: can.Message) -> None:
        if _group(frame) == self._CCVS and len(frame.data) >= 3:
            raw, sender = int.from_bytes(frame.data[1:3], "little"), frame.arbitration_id & 0xFF
            self._inputs.hear_speed(raw / 256 if raw < self._FIRST_FLAG else None, sender)


class J1939Driver:
    """The first card's number: DI, which comes in one frame or as a broadcast of several."""

    _DI, _ANNOUNCE, _PIECE = 0xFE6B, 0xEC00 | _BROADCAST, 0xEB00 | _BROADCAST
    _BAM = 32
    filters: tuple[Filter, ...] = tuple((g << 8, _GROUP, True) for g in (_DI, _ANNOUNCE, _PIECE))

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._partial: dict[
            int, tuple[int, bytes]
        ] = {}  # By sender: the length, and what has come.

    def hear(self, frame: can.Message) -> None:
        group, sender, data = _group(frame), frame.arbitration_id & 0xFF, bytes(frame.data)
        if group == self._DI:
            self._read(data)
        elif group == self._ANNOUNCE:
            self._partial.pop(sender, None)
            if len(data) == 8 and (data[0], int.from_bytes(data[5:], "little")) == (
                self._BAM,
                self._DI,
            ):
                self._partial[sender] = int.from_bytes(data[1:3], "little"), b""
        elif group == self._PIECE and sender in self._partial:
            length, text = self._partial.pop(sender)
            if len(data) == 8 and data[0] == len(text) // 7 + 1:  # Or a piece was lost.
                if len(text := text + data[1:]) < length:
                    self._partial[sender] = length, text
                else:
                    self._read(text[:length])

    def _read(self, text: bytes) -> None:
        card, ended, _ = text.partition(b"*")
        if ended:
            self._inputs.hear_driver(card.strip(b"\0\xff").decode("latin-1"))


class ObdSpeed:
    """The answers to service 1, PID 13, whoever asked for them."""

    _QUESTION, _ANSWER, _ASK_EVERY_S = bytes([2, 0x01, 0x0D]), bytes([0x41, 0x0D]), 0.5
    filters: tuple[Filter, ...] = ((0x7E8, 0x7F8, False), (0x18DAF100, 0x1FFFFF00, True))

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._ask_at, self._extended = inputs, 0.0, True

    def hear(self, frame: can.Message) -> None:
        data, number = bytes(frame.data), frame.arbitration_id
        answers = any(matches(frame, wanted) for wanted in self.filters)
        if answers and len(data) >= 4 and 3 <= data[0] <= 7 and data[1:3] == self._ANSWER:
            self._extended = frame.is_extended_id
            self._inputs.hear_speed(float(data[3]), number & 0xFF)

    def ask(self, link: Link) -> None:
        """While nothing answers, it tries 11-bit and 29-bit ids in turn."""
        if (now := time.monotonic()) >= self._ask_at:
            self._ask_at = now + self._ASK_EVERY_S
            extended = self._extended = self._extended ^ (self._inputs.speed_kmh is None)
            number, data = 0x18DB33F1 if extended else 0x7DF, self._QUESTION.ljust(8, b"\0")
            link.send([can.Message(arbitration_id=number, is_extended_id=extended, data=data)])
