"""What the monitor has learnt about a driver: seven numbers, none of which identifies them."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from edgedrowsy import checks
from edgedrowsy.files import write_atomically

FORMAT_VERSION = 2  # Version 1 has no gaze and no rested share.
WIDEST_EYELIDS = 20.0  # Units. No eye opens half as far; larger readings are a tracker's spikes.
_RANGES = {"level": (0, WIDEST_EYELIDS), "share": (0, 1)}


@dataclass(frozen=True)
class Calibration:
    """None stands for what has not been learnt yet."""

    open_level: float | None = None  # Eyelid distances, in the paper's unit.
    shut_level: float | None = None
    road_yaw: float | None = None  # The usual head pose, in degrees.
    road_pitch: float | None = None
    gaze_yaw: float | None = None  # Where the gaze rests.
    gaze_pitch: float | None = None
    rested_share: float | None = None  # Of a minute with heavy lids, on their most rested drive.

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None:
                low, high = _RANGES.get(name.rpartition("_")[2], (-180, 180))
                if not low <= checks.finite(name, value) <= high:
                    raise ValueError(f"{name} must be {low:g} to {high:g}, not {value}")
                object.__setattr__(self, name, float(value))
        if self.open_level is not None and self.open_level <= (self.shut_level or 0.0):
            raise ValueError("open_level must be above shut_level")
        if (self.road_yaw is None) != (self.road_pitch is None):
            raise ValueError("road_yaw and road_pitch go together")
        if (self.gaze_yaw is None) != (self.gaze_pitch is None):
            raise ValueError("gaze_yaw and gaze_pitch go together")

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Calibration":
        if not isinstance(stored, Mapping) or "format_version" not in stored:
            raise ValueError("not a calibration: it has no format_version")
        fields = dict(stored)
        if (version := fields.pop("format_version")) not in (1, FORMAT_VERSION):
            raise ValueError(f"calibration format {version!r} needs a later edgedrowsy")
        try:
            return cls(**fields)
        except TypeError as error:
            raise ValueError(f"not a calibration: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), json.dumps(self.to_dict(), indent=2).encode() + b"\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Calibration":
        try:
            return cls.from_dict(json.loads(Path(path).read_bytes()))
        except ValueError as error:
            raise ValueError(f"cannot read the calibration {path}: {error}") from None
