"""What a user may have to say about a source that the source does not say itself."""

import re
from dataclasses import dataclass

from edgedrowsy import checks

MOST_FPS = 1000.0
_MODE = re.compile(r"(?:([a-z]\w*):?)?(\d+x\d+)?(?:@(\d+(?:\.\d+)?))?", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """Each applies only to the sources that need it, so one serves a mixed folder."""

    fps: float | None = None  # For those with no times of their own.
    track: int | None = None  # Among a file's video tracks, from 0.
    mode: str | None = None  # A camera's, as FORMAT:WIDTHxHEIGHT@RATE; each part is optional.
    columns: str | None = None  # An eyelid table's, as OURS=THEIRS,...
    rotation: int = 0  # Only for telling which track shows a face.

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < checks.finite("fps", self.fps) <= MOST_FPS:
            raise ValueError(f"fps must be above 0 and at most {MOST_FPS:g}, not {self.fps:g}")
        if self.track is not None and not (type(self.track) is int and self.track >= 0):
            raise ValueError(f"track must be a whole number from 0, not {self.track!r}")
        self.camera_options()

    def camera_options(self) -> dict[str, str]:
        """The mode, under FFmpeg's names."""
        if (parts := _MODE.fullmatch((self.mode or "").lower())) is None:
            raise ValueError(f"a camera's mode is like mjpeg:1280x720@30, not {self.mode!r}")
        named = zip(("input_format", "video_size", "framerate"), parts.groups(), strict=True)
        return {name: value for name, value in named if value}
