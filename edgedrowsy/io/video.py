"""What every source of frames offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

# The start of a URL, or of one whose "://" is mistyped.
ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|(rtsp|rtmp|http|mqtt)s?([:;]/*|//)", re.IGNORECASE)
NO_RATE = "it does not say how many frames it has a second; give that with --fps (or fps=)"
_QUERY = re.compile(r"\?|(pass\w*|pwd|token|key)=", re.IGNORECASE)
_Self = TypeVar("_Self", bound="Video")


class VideoFrame(NamedTuple):
    image: NDArray[np.uint8] | None  # Upright and grey; None while a live source is silent.
    time: float  # Seconds from the source's start.


class Video(ABC):
    name: str  # Safe to print: it holds no password.
    live: bool
    note: str = ""  # What was chosen for the user: a track, or a camera's mode.
    track: int = 0  # Among a file's video tracks.
    duration_s: float | None = None
    end_s: float | None = None  # Set once the end is reached: when the next frame would have come.
    warning: str | None = None  # Set once the end is reached, if part of a file was unreadable.

    @abstractmethod
    def __iter__(self) -> Iterator[VideoFrame]: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def title(self) -> str:
        return f"{self.name} ({self.note})" if self.note else self.name

    def __repr__(self) -> str:
        return f"<Video {self.name}>"


def hide_secrets(text: str) -> str:
    """Mask the login and the query of any URL in `text`; cameras take passwords in both."""
    if (address := ADDRESS.search(text)) is None:
        return text
    start, rest = text[: address.end()], text[address.end() :]
    secret = _QUERY.search(rest)
    shown = rest[: secret.end()] + "***" if secret else rest
    if "@" in rest:  # A password may hold any character, so the last @ ends it.
        shown = (
            "***" if secret and "@" in rest[secret.end() :] else "***@" + shown.rpartition("@")[2]
        )
    return start + shown
