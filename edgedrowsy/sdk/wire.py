"""What the C library and its child say to each other, as csrc/client/wire.h lays it out."""

import math
import struct
from collections.abc import Iterable
from functools import cache
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgedrowsy.camera.frames import FrameFormat
from edgedrowsy.records import EventKind, EyeState
from edgedrowsy.state import Alert, Alerts, State, Status

CHANNEL, FRAMES, JOURNAL, LIFELINE = 3, 4, 5, 6
FRAME, NO_FRAME, POLL = range(3)
RESET, SET_DRIVER = 1, 2
# The time and speed; the frame's place, as bytes; the kind; what to do first; a driver's id.
REQUEST = struct.Struct("=2d20s2i4x64s")

_PLACE = struct.Struct("=5i")
_FORMATS = [
    *[("gray", 1, np.uint8), ("gray", 1, np.uint16), ("gray", 1, np.uint8), ("gray", 1, np.uint8)],
    *[(name, 2, np.uint8) for name in ("yuyv", "uyvy")],
    *[(name, len(name), np.uint8) for name in ("bgr", "rgb", "bgra", "rgba")],
]
_MOST_EVENTS, _MOST_ALERTS = 4, 8
_EVENT, _REASON = struct.Struct("=2di4x"), struct.Struct("=d24s")
_ANSWER = struct.Struct(
    f"=8x4xI8xI6i4x25d{_MOST_EVENTS * _EVENT.size}s{_MOST_ALERTS * _REASON.size}s72s"
)
_PROBLEM = struct.Struct(f"=q{_ANSWER.size - 9}sx")
_NUMBERS = {
    member: number for kind in (Status, EyeState, EventKind) for number, member in enumerate(kind)
}
_NAN = math.nan
_NO_GAZE, _NO_PROBABILITIES, _NO_FACE = (_NAN,) * 2, (_NAN,) * 4, (_NAN,) * 11


def view(shared: mmap, place: bytes) -> NDArray[Any]:
    """The frame as grey or BGR, where it lies."""
    offset, width, height, stride, number = _PLACE.unpack(place)
    name, channels, kind = _FORMATS[number]
    item = np.dtype(kind).itemsize
    if (offset | stride) % item:
        raise ValueError("a 16-bit frame's address and stride must be even")
    shape, strides = (height, width, channels), (stride, channels * item, item)
    image: NDArray[Any] = np.ndarray(shape, kind, shared, offset, strides)
    return FrameFormat(name, 0, None).read(image).pixels


@cache
def _bits(alerts: Alerts) -> int:
    return sum(1 << number for number, alert in enumerate(Alert) if alert in alerts)


def _reasons(state: State) -> Iterable[bytes]:
    for alert in Alert:
        since, cause = state.reasons.get(alert, (0.0, ""))
        yield _REASON.pack(since, cause.encode())


def answer(state: State) -> bytes:
    """The library works out `raised` and `cleared`, since it outlives any one monitor."""
    face, events, (right, left) = state.face, state.events[-_MOST_EVENTS:], state.eyelids
    speed_kmh = state.measurement and state.measurement.speed_kmh
    return _ANSWER.pack(
        _bits(state.alerts),
        _bits(state.muted),
        _NUMBERS[state.status],
        _NUMBERS[state.eye_state],
        -1 if state.level is None else state.level,
        -1 if state.facing_road is None else state.facing_road,
        face is not None,
        len(events),
        state.time,
        _NAN if speed_kmh is None else speed_kmh,
        _NAN if right is None else right,
        _NAN if left is None else left,
        _NAN if state.openness is None else state.openness,
        *(state.probabilities or _NO_PROBABILITIES),
        state.coverage,
        state.perclos,
        _NAN if state.distraction is None else state.distraction,
        *(state.gaze or _NO_GAZE),
        *(face.box + face.eyes[0] + face.eyes[1] + face[2:] if face else _NO_FACE),
        b"".join(_EVENT.pack(e.start, e.end, _NUMBERS[e.kind]) for e in events) if events else b"",
        b"".join(_reasons(state)) if state.alerts else b"",
        state.driver.encode() if state.driver else b"",
    )


def driver_id(field: bytes) -> str | None:
    """The library has already accepted it, so what no id may hold becomes a question mark."""
    text = field.rstrip(b"\0").decode(errors="surrogateescape")
    return "".join(letter if letter.isprintable() else "?" for letter in text) or None


def greeting(unavailable_s: float) -> bytes:
    return _ANSWER.pack(*[0] * 8, unavailable_s, *[0] * 24, b"", b"", b"")


def refusal(problem: object) -> bytes:
    return _PROBLEM.pack(-1, str(problem).encode(errors="replace"))
