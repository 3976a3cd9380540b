"""Writes the dashboard to a video file, with the source's own timing."""

from fractions import Fraction

import av
import pygame

from edgedrowsy.view.dashboard import SIZE

_TICK = Fraction(1, 1000)


class Recorder:
    def __init__(self, path: str) -> None:
        if not path.lower().endswith((".mp4", ".mkv", ".mov")):
            raise ValueError("the recording's name must end in .mp4, .mkv or .mov")
        # In fragments, what was written before a power cut still plays.
        fragments = (
            {} if path.lower().endswith(".mkv") else {"movflags": "frag_keyframe+empty_moov"}
        )
        self._container = av.open(f"file:{path}", "w", options=fragments)
        options = {"preset": "veryfast", "tune": "zerolatency", "g": "60"}
        self._stream = self._container.add_stream("libx264", 30, options)
        self._stream.width, self._stream.height = SIZE
        self._stream.codec_context.time_base = _TICK
        self._container.start_encoding()  # So that a bad path fails now.
        self._stamp = -1

    def add(self, surface: pygame.Surface, time: float) -> None:
        frame = av.VideoFrame.from_bytes(pygame.image.tobytes(surface, "RGBA"), *SIZE)
        self._stamp = frame.pts = max(round(time / _TICK), self._stamp + 1)
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()
