"""A `State` as COVESA VSS signals. None is unknown, which is never sent as zero."""

from edgedrowsy.state import Alert, State, Status, fatigue

FATIGUE = "Vehicle.Driver.FatigueLevel"
DISTRACTION = "Vehicle.Driver.DistractionLevel"
EYES_ON_ROAD = "Vehicle.Driver.IsEyesOnRoad"
ENABLED = "Vehicle.ADAS.DMS.IsEnabled"
WARNING = "Vehicle.ADAS.DMS.IsWarning"
ERROR = "Vehicle.ADAS.DMS.IsError"
SPEED = "Vehicle.Speed"
GAZE_YAW, GAZE_PITCH, EYE_STATE = "GazeYaw", "GazePitch", "EyeState"  # Ours, not VSS's.

Signals = dict[str, float | bool | str | None]


def to_signals(state: State | None, enabled: bool = True) -> Signals:
    """With no state, an enabled monitor has stalled."""
    if state is None:
        unknown = FATIGUE, DISTRACTION, EYES_ON_ROAD, GAZE_YAW, GAZE_PITCH, EYE_STATE
        return {**dict.fromkeys(unknown), ENABLED: enabled, WARNING: False, ERROR: enabled}
    score = fatigue(state.probabilities)
    on_road = None if state.openness is None and state.facing_road else state.facing_road
    if Alert.MICROSLEEP in state.alerts:
        on_road = False
    yaw, pitch = (round(min(max(a, -120), 120)) for a in state.gaze) if state.gaze else (None, None)
    return {
        FATIGUE: None if score is None else round(100 * score),
        DISTRACTION: None if state.distraction is None else round(100 * state.distraction),
        EYES_ON_ROAD: on_road,
        GAZE_YAW: yaw,
        GAZE_PITCH: pitch,
        EYE_STATE: state.eye_state.value,
        ENABLED: enabled,
        WARNING: bool(state.alerts - {Alert.UNAVAILABLE}),
        ERROR: Alert.UNAVAILABLE in state.alerts or state.status is Status.CAMERA_FAULT,
    }
