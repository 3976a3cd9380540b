"""Writes H.264 with the source's own timing, in fragments: what came before a power cut plays."""

from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av

_TICK = Fraction(1, 1000)


class Film:
    def __init__(self, file: Path | BinaryIO, size: tuple[int, int], title: str) -> None:
        """An open `file` becomes MP4. The size must be even."""
        options = {"movflags": "frag_keyframe+empty_moov", "frag_duration": "500000"}
        if isinstance(file, Path):
            options = {} if file.suffix.lower() == ".mkv" else options
            self._container = av.open(f"file:{file}", "w", container_options=options)
        else:
            self._container = av.open(
                file, "w", "mp4", container_options=options | {"flush_packets": "1"}
            )
        self._container.metadata["title"] = title
        tuning = {"preset": "veryfast", "tune": "zerolatency", "g": "60"}
        self._stream = self._container.add_stream("libx264", 30, tuning)
        codec = self._stream.codec_context
        codec.width, codec.height, codec.time_base = *size, _TICK
        codec.thread_count = 1  # The other cores are the vehicle's.
        self._stamp = -1

    def add(self, frame: av.VideoFrame, time: float) -> None:
        self._stamp = frame.pts = max(round(time / _TICK), self._stamp + 1)
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())
