"""A `State` as COVESA VSS signals. None is unknown, which is never sent as zero."""

from edgedrowsy.state import Alert, State, Status, fatigue

FATIGUE = "Vehicle.Driver.FatigueLevel"
DISTRACTION = "Vehicle.Driver.DistractionLevel"
EYES_ON_ROAD = "Vehicle.Driver.IsEyesOnRoad"
ENABLED = "Vehicle.ADAS.DMS.IsEnabled"
WARNING = "Vehicle.ADAS.DMS.IsWarning"
ERROR = "Vehicle.ADAS.DMS.IsError"
SPEED = "Vehicle.Speed"

Signals = dict[str, float | bool | None]


def to_signals(state: State | None, enabled: bool = True) -> Signals:
    """With no state, an enabled monitor has stalled."""
    if state is None:
        unknown: Signals = dict.fromkeys((FATIGUE, DISTRACTION, EYES_ON_ROAD))
        return {**unknown, ENABLED: enabled, WARNING: False, ERROR: enabled}
    score = fatigue(state.probabilities)
    on_road = None if state.openness is None and state.facing_road else state.facing_road
    if Alert.MICROSLEEP in state.alerts:
        on_road = False
    return {
        FATIGUE: None if score is None else round(100 * score),
        DISTRACTION: None if state.distraction is None else round(100 * state.distraction),
        EYES_ON_ROAD: on_road,
        ENABLED: enabled,
        WARNING: bool(state.alerts - {Alert.UNAVAILABLE}),
        ERROR: Alert.UNAVAILABLE in state.alerts or state.status is Status.CAMERA_FAULT,
    }
