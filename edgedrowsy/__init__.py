"""Driver drowsiness from a camera, on one CPU thread."""

import os

from edgedrowsy.alerts.settings import AlertSettings
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.errors import BackendError, ModelError, VideoError
from edgedrowsy.io.sources import open_video
from edgedrowsy.io.video import VideoFrame
from edgedrowsy.monitor import Monitor, MonitorGroup
from edgedrowsy.records import Camera, Cause, Event, EventKind, EyeState, Face, Gaze, Measurement
from edgedrowsy.runtime.latency import Latency, ModuleLatency
from edgedrowsy.state import Alert, Reason, State, Status

__version__ = "0.1.0"

# Both report to their makers unless told otherwise before they load. Nothing above loads them, and
# worker processes inherit the variables.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__all__ = [
    "Alert",
    "AlertSettings",
    "BackendError",
    "Calibration",
    "Camera",
    "Cause",
    "Event",
    "EventKind",
    "EyeState",
    "Face",
    "Gaze",
    "Latency",
    "Measurement",
    "ModelError",
    "ModuleLatency",
    "Monitor",
    "MonitorGroup",
    "Reason",
    "State",
    "Status",
    "VideoError",
    "VideoFrame",
    "open_video",
]
