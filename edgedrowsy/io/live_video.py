"""Reads a camera or a network stream in the background, keeping only its newest frame."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator

import av
from av.container import InputContainer

from edgedrowsy.errors import VideoError
from edgedrowsy.io.containers import open_container
from edgedrowsy.io.pictures import upright_gray
from edgedrowsy.io.video import Video, VideoFrame, hide_secrets

_SILENCE_S = 0.2
_TIMEOUTS_S = 8.0, 3.0  # To connect, and between packets.
_RETRY_S = 0.5
_MOST_LAG_S = 0.5


def open_stream(url: str) -> Video:
    options = {"rtsp_flags": "prefer_tcp", "flags": "low_delay", "analyzeduration": "500000"}
    return LiveVideo(
        hide_secrets(url),
        lambda: open_container(url, options=options, timeout=_TIMEOUTS_S),
    )


def open_camera(camera: int | str | os.PathLike[str]) -> Video:
    options: dict[str, str] = {}
    if sys.platform == "darwin":
        device, driver, options = f"{camera}:none", "avfoundation", {"framerate": "30"}
    elif sys.platform == "linux":
        device = f"/dev/video{camera}" if isinstance(camera, int) else os.fspath(camera)
        driver = "v4l2"
    else:
        raise VideoError("cameras open on Linux and macOS only; pass frames from your own capture")
    return LiveVideo(
        f"camera {camera}",
        lambda: av.open(device, "r", driver, options=options, timeout=_TIMEOUTS_S),
    )


class LiveVideo(Video):
    live = True

    def __init__(self, name: str, connect: Callable[[], InputContainer]) -> None:
        self.name, self._connect = name, connect
        try:
            container = connect()
        except av.FFmpegError as error:  # Its own text holds the URL, password and all.
            reason = "no answer" if isinstance(error, av.ExitError) else error.strerror
        else:
            reason = "" if container.streams.video else "it has no video"
        if reason:  # Raised out here, so that it keeps no link to the original.
            raise VideoError(f"cannot open {name}: {reason}")
        self._started = time.monotonic()
        self._newest: tuple[av.VideoFrame, float] | None = None
        self._arrived, self._closed = threading.Condition(), threading.Event()
        self._time = 0.0
        self._thread = threading.Thread(target=self._read, args=(container,), daemon=True)
        self._thread.start()

    def _now(self) -> float:
        return time.monotonic() - self._started

    def __iter__(self) -> Iterator[VideoFrame]:
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._newest or self._closed.is_set(), _SILENCE_S)
                newest, self._newest = self._newest, None
            if self._closed.is_set():
                return
            frame, at = newest or (None, self._now())
            self._time = max(at, self._time + 1e-4)
            yield VideoFrame(None if frame is None else upright_gray(frame), self._time)

    def close(self) -> None:
        self._closed.set()
        with self._arrived:
            self._arrived.notify_all()
        self._thread.join(1.0)  # If it is stuck on a dead source, it ends at its timeout.

    def _read(self, container: InputContainer | None) -> None:
        while not self._closed.is_set():
            try:
                with container or self._connect() as connected:
                    self._receive(connected)
            except av.FFmpegError:
                pass  # The consumer sees silence, which is all that it can act on.
            container = None
            self._closed.wait(_RETRY_S)

    def _receive(self, container: InputContainer) -> None:
        """Time frames by the source's stamps, which networks do not jitter, on our own clock."""
        offset = None
        for frame in container.decode(video=0) if container.streams.video else ():
            if self._closed.is_set():
                return
            now = self._now()
            stamp = now if frame.time is None else frame.time
            if offset is None or not 0 <= now - (stamp + offset) < _MOST_LAG_S:
                offset = now - stamp
            with self._arrived:
                self._newest = frame, stamp + offset
                self._arrived.notify()
