"""The public result types."""

from enum import Enum
from typing import Any, NamedTuple

Point = tuple[float, float]
Eyelids = tuple[float | None, float | None]

TIMESCALES_S = (5, 15, 30, 60)


class _Name(str, Enum):
    """Equal to its text, and printed as it."""

    __str__ = str.__str__
    __repr__ = str.__repr__


class Status(_Name):
    TRACKING = "tracking"
    NO_FACE = "no_face"
    EYES_HIDDEN = "eyes_hidden"
    CAMERA_FAULT = "camera_fault"


class EventKind(_Name):
    BLINK = "blink"
    CLOSURE = "closure"
    YAWN = "yawn"


class Alert(_Name):
    DROWSY = "drowsy"
    MICROSLEEP = "microsleep"
    SLEEP = "sleep"
    UNRESPONSIVE = "unresponsive"
    DISTRACTED = "distracted"
    UNAVAILABLE = "unavailable"


class Face(NamedTuple):
    """Positions are pixels of the frame as passed in; angles are degrees in the upright frame."""

    box: tuple[float, float, float, float]  # x, y, width, height
    eyes: tuple[Point, Point]  # The driver's right eye, then their left.
    yaw: float  # Towards the image's right.
    pitch: float  # Up.
    roll: float  # Clockwise.


class Event(NamedTuple):
    kind: EventKind
    start: float
    end: float


class State(NamedTuple):
    """What the monitor knows after one frame. docs/api.md describes each field."""

    time: float
    status: Status
    face: Face | None
    eyelids: Eyelids
    openness: float | None
    probabilities: tuple[float, ...] | None
    level: int | None
    coverage: float
    perclos: float
    events: tuple[Event, ...]
    alerts: frozenset[Alert]
    facing_road: bool | None = None
    distraction: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The same fields as plain JSON values."""
        return _plain(self)


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, frozenset):
        return [alert.value for alert in Alert if alert in value]
    if not isinstance(value, tuple):
        return value
    items = [_plain(item) for item in value]
    return dict(zip(value._fields, items, strict=True)) if hasattr(value, "_fields") else items
