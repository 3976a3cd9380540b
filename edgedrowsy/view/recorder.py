"""Writes the dashboard to a video file, with the source's own timing."""

from fractions import Fraction
from pathlib import Path

import av

from edgedrowsy.io.containers import open_container
from edgedrowsy.view.dashboard import SIZE

ENDINGS = (".mp4", ".mkv", ".mov")
_TICK = Fraction(1, 1000)
_TITLE = "edgedrowsy view"


def is_recording(path: Path) -> bool:
    try:
        with open_container(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            return container.metadata.get("title") == _TITLE
    except av.FFmpegError:
        return False


class Recorder:
    def __init__(self, path: Path) -> None:
        # In fragments, what was written before a power cut still plays.
        fragments = (
            {} if path.suffix.lower() == ".mkv" else {"movflags": "frag_keyframe+empty_moov"}
        )
        self._container = av.open(f"file:{path}", "w", container_options=fragments)
        self._container.metadata["title"] = _TITLE
        options = {"preset": "veryfast", "tune": "zerolatency", "g": "60"}
        self._stream = self._container.add_stream("libx264", 30, options)
        codec = self._stream.codec_context
        codec.width, codec.height, codec.time_base = *SIZE, _TICK
        self._stamp = -1

    def add(self, rgba: bytes, time: float) -> None:
        frame = av.VideoFrame.from_bytes(rgba, *SIZE)
        self._stamp = frame.pts = max(round(time / _TICK), self._stamp + 1)
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())
