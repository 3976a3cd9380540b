"""Writes the dashboard to a video file, with the source's own timing."""

from pathlib import Path

import av

from edgedrowsy.io.containers import open_container
from edgedrowsy.io.film import Film
from edgedrowsy.view.dashboard import SIZE

ENDINGS = (".mp4", ".mkv", ".mov")
_TITLE = "edgedrowsy view"


def is_recording(path: Path) -> bool:
    try:
        with open_container(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            return container.metadata.get("title") == _TITLE
    except av.FFmpegError:
        return False


class Recorder(Film):
    def __init__(self, path: Path) -> None:
        super().__init__(path, SIZE, _TITLE)

    def add_rgba(self, rgba: bytes, time: float) -> None:
        self.add(av.VideoFrame.from_bytes(rgba, *SIZE), time)
