"""Driver drowsiness from a camera, on one CPU thread."""

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.calibration import Calibration
from edgedrowsy.errors import BackendError, ModelError, VideoError
from edgedrowsy.io.video import VideoFrame, open_video
from edgedrowsy.latency import Latency, ModuleLatency
from edgedrowsy.monitor import Monitor, MonitorGroup
from edgedrowsy.state import Alert, Event, EventKind, Face, State, Status

__version__ = "0.1.0"

__all__ = [
    "Alert",
    "AlertSettings",
    "BackendError",
    "Calibration",
    "Event",
    "EventKind",
    "Face",
    "Latency",
    "ModelError",
    "ModuleLatency",
    "Monitor",
    "MonitorGroup",
    "State",
    "Status",
    "VideoError",
    "VideoFrame",
    "open_video",
]
