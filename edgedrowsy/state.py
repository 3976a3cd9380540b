"""The public result: what the monitor knows after one frame."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from edgedrowsy.records import Cause, Event, Eyelids, EyeState, Face, Gaze, Measurement, Name

TIMESCALES_S = (5, 15, 30, 60)


class Status(Name):
    TRACKING = "tracking"
    NO_FACE = "no_face"
    EYES_HIDDEN = "eyes_hidden"
    CAMERA_FAULT = "camera_fault"


class Alert(Name):
    DROWSY = "drowsy"
    MICROSLEEP = "microsleep"
    SLEEP = "sleep"
    UNRESPONSIVE = "unresponsive"
    DISTRACTED = "distracted"
    UNAVAILABLE = "unavailable"


Alerts = frozenset[Alert]
NO_ALERTS: Alerts = frozenset()
_ORDER = tuple(Alert)
GRAVEST_FIRST = (
    *(Alert.UNRESPONSIVE, Alert.SLEEP, Alert.MICROSLEEP),
    *(Alert.DROWSY, Alert.DISTRACTED, Alert.UNAVAILABLE),
)


class Reason(NamedTuple):
    since: float  # When the cause began, which is before the alert did.
    cause: Cause


class Reasons(dict[Alert, Reason]):
    """Read-only, since states share it; unlike a mapping proxy, it hashes and pickles."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a State cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[Alert, Reason]]]:
        return Reasons, (dict(self),)


NO_REASONS = Reasons()


def edges(before: Alerts, after: Alerts) -> tuple[Alerts, Alerts]:
    """The alerts that began, and those that ended."""
    return (NO_ALERTS, NO_ALERTS) if before == after else (after - before, before - after)


def in_order(alerts: Alerts) -> list[Alert]:
    return [alert for alert in _ORDER if alert in alerts] if alerts else []


def fatigue(probabilities: Sequence[float] | None) -> float | None:
    """The score behind `drowsy`: the mean of the 30 s and 60 s probabilities."""
    return None if probabilities is None else 0.5 * (probabilities[2] + probabilities[3])


class State(NamedTuple):
    """docs/api.md describes each field."""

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
    alerts: Alerts
    facing_road: bool | None = None
    distraction: float | None = None
    raised: Alerts = NO_ALERTS
    cleared: Alerts = NO_ALERTS
    muted: Alerts = NO_ALERTS
    reasons: Mapping[Alert, Reason] = NO_REASONS
    measurement: Measurement | None = None
    gaze: Gaze | None = None
    eye_state: EyeState = EyeState.HIDDEN
    driver: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The same fields as plain JSON values."""
        return _plain(self)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        items = [item if item is None or type(item) is float else _plain(item) for item in value]
        return items if type(value) is tuple else dict(zip(value._fields, items, strict=True))  # type: ignore[attr-defined]
    if isinstance(value, frozenset):
        return [str(alert) for alert in in_order(value)] if value else []
    if isinstance(value, dict):
        return {str(alert): _plain(reason) for alert, reason in value.items()}
    return str(value) if isinstance(value, Name) else value
