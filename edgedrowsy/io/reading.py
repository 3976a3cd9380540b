"""What a user may have to say about a source that the source does not say itself."""

import re
from dataclasses import dataclass

import numpy as np

from edgedrowsy import checks
from edgedrowsy.camera.frames import FrameFormat

MOST_FPS = 1000.0
_RAW = {
    **{name: name for name in ("gray", "nv12", "bgra", "rgba")},
    **{"gray16": "gray16le", "i420": "yuv420p", "yuyv": "yuyv422", "uyvy": "uyvy422"},
    **{"bgr": "bgr24", "rgb": "rgb24"},
}
_MODE = re.compile(r"(?:([a-z]\w*):?)?(\d+x\d+)?(?:@(\d+(?:\.\d+)?))?", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """Each applies only to the sources that need it, so one serves a mixed folder."""

    fps: float | None = None  # For those with no times of their own.
    track: int | None = None  # Among a file's video tracks, from 0.
    mode: str | None = None  # A camera's, as FORMAT:WIDTHxHEIGHT@RATE; each part is optional.
    columns: str | None = None  # An eyelid table's, as OURS=THEIRS,...
    rotation: int = 0  # Only for telling which track shows a face.
    raw: str | None = None  # FORMAT:WIDTHxHEIGHT, for bare frames.

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < checks.finite("fps", self.fps) <= MOST_FPS:
            raise ValueError(f"fps must be above 0 and at most {MOST_FPS:g}, not {self.fps:g}")
        if self.track is not None and not (type(self.track) is int and self.track >= 0):
            raise ValueError(f"track must be a whole number from 0, not {self.track!r}")
        self.camera_options()
        self.raw_options()

    def raw_options(self) -> dict[str, str]:
        """Under FFmpeg's names; empty unless the source is bare frames."""
        if self.raw is None:
            return {}
        parts = re.fullmatch(r"(\w+):([0-9]{1,5})x([0-9]{1,5})", self.raw.lower())
        if parts is None or parts[1] not in _RAW:
            raise ValueError(f"raw is like gray:640x480, in {', '.join(_RAW)}; not {self.raw!r}")
        FrameFormat(None, 0, None).check((int(parts[3]), int(parts[2])), np.dtype(np.uint8))
        return {"pixel_format": _RAW[parts[1]], "video_size": f"{parts[2]}x{parts[3]}"}

    def camera_options(self) -> dict[str, str]:
        """The mode, under FFmpeg's names."""
        if (parts := _MODE.fullmatch((self.mode or "").lower())) is None:
            raise ValueError(f"a camera's mode is like mjpeg:1280x720@30, not {self.mode!r}")
        named = zip(("input_format", "video_size", "framerate"), parts.groups(), strict=True)
        return {name: value for name, value in named if value}
