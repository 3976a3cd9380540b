"""The immutable records that pass from stage to stage, always from left to right.

Frame -> seeing -> Measurement -> driver -> Behaviour -> drowsiness, alerts -> State
"""

from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple, TypeVar

Point = tuple[float, float]
Eyelids = tuple[float | None, float | None]
Looks = tuple[float, float, float, float]  # The chances of open, lowered, narrowed and shut.
UNSEEN: Eyelids = (None, None)

_Record = TypeVar("_Record")

# `make(Record, all_its_fields)`, for those made on every frame: it skips a Python call.
make: Callable[[type[_Record], tuple[Any, ...]], _Record] = tuple.__new__  # type: ignore[assignment]


def rounder(bits: int) -> float:
    """`x + r - r` is `x` to this many binary places, at a tenth of the cost of `round`.

    Digits far below a reading's noise would treble the size of a stored drive.
    """
    return 1.5 * 2.0 ** (52 - bits)


class Name(str, Enum):
    """Equal to its text, and printed as it."""

    __str__ = str.__str__
    __repr__ = str.__repr__


class Camera(Name):
    LIVE = "live"
    FROZEN = "frozen"  # Every pixel has stayed the same for too long.
    SILENT = "silent"  # No frame has come.
    EXTERNAL = "external"  # The eyelids are another tracker's.


class EyeState(Name):
    OPEN = "open"
    LOWERED = "lowered"  # A look down.
    NARROWED = "narrowed"  # A laugh, a squint or a yawn.
    SHUT = "shut"
    HIDDEN = "hidden"


EXCUSED = EyeState.LOWERED, EyeState.NARROWED  # Such lids say nothing about drowsiness.


class EventKind(Name):
    BLINK = "blink"
    CLOSURE = "closure"
    YAWN = "yawn"
    DRIVER_CHANGE = "driver_change"


class Cause(Name):
    """What an alert is about. docs/alerts.md describes each."""

    EYES_SHUT = "eyes_shut"
    LIDS_DROOPING = "lids_drooping"
    LOST_WHILE_SHUT = "lost_while_shut"
    FATIGUE = "fatigue"
    LONG_LOOK_AWAY = "long_look_away"
    MANY_GLANCES = "many_glances"
    WARNING_IGNORED = "warning_ignored"
    NO_FACE = "no_face"
    EYES_HIDDEN = "eyes_hidden"
    RARELY_AWAKE = "rarely_awake"
    NO_BLINKS = "no_blinks"
    FROZEN_PICTURE = "frozen_picture"
    NO_FRAMES = "no_frames"
    SLOW_FRAMES = "slow_frames"
    STOPPED_CLOCK = "stopped_clock"


class Face(NamedTuple):
    """Positions are pixels of the frame as passed in; angles are degrees in the upright frame."""

    box: tuple[float, float, float, float]  # x, y, width, height
    eyes: tuple[Point, Point]  # The driver's right eye, then their left.
    yaw: float  # Towards the image's right.
    pitch: float  # Up.
    roll: float  # Clockwise.


class Gaze(NamedTuple):
    """Degrees from the line to the camera, in the upright frame."""

    yaw: float  # Towards the image's right.
    pitch: float  # Up.


class Stir(NamedTuple):
    """How much the face has changed shape in the last 0.1 s or so, in pixels of a small crop."""

    mouth: float
    elsewhere: float
    noise: float  # About what the sensor's noise alone would give.


class Event(NamedTuple):
    kind: EventKind
    start: float
    end: float


class Measurement(NamedTuple):
    """All that one frame showed. Judging knows nothing else, so these replay a drive exactly."""

    time: float
    speed_kmh: float | None
    camera: Camera
    eyelids: Eyelids = UNSEEN
    occupant: int | None = None  # Another number is another person.
    face: Face | None = None
    mouth: float | None = None  # The lips' gap, in face heights.
    head_y: float | None = None  # The face's centre, from the upright frame's top,
    head_size: float | None = None  # and its height; both in frame heights.
    gaze: Gaze | None = None
    looks: Looks | None = None
    stir: Stir | None = None  # Measured ten times a second, while the lids are low.
    driver: str | None = None  # The id that was set,
    calibration: tuple[float | None, ...] | None = (
        None  # and on its first frame, what came with it.
    )


class HeavyLids(NamedTuple):
    """In the last minute."""

    heaviness: float  # The time for which they were, in multiples of this driver's limit.
    closures: int


class Behaviour(NamedTuple):
    """What the driver is doing, given this measurement and all before it."""

    now: float  # Seconds since monitoring began; never goes back.
    frame_s: float = 0.0  # How long this frame stands for.
    moving: bool = True
    deserted: bool = False  # The vehicle has long stood with nobody in view.
    interrupted: bool = False  # The camera has failed since the last record.
    blind: Cause | None = None  # Why this frame says nothing about the eyes, if so.
    awake: bool = True
    shut_s: float = 0.0
    shut_cause: Cause = Cause.EYES_SHUT
    away: bool | None = False  # The eyes are off the road; None while there is no face.
    off_road_s: float = 0.0  # It takes a moment to be sure of that, so this says since when.
    road_known: bool = False
    eye_state: EyeState = EyeState.HIDDEN
    openness: float | None = None
    lids: tuple[float, float] | None = None  # Each eye, relative to this driver's open level.
    events: tuple[Event, ...] = ()
    heavy: HeavyLids | None = HeavyLids(1.0, 0)  # None during a rest.
