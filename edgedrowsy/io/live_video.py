"""Reads a camera or a network stream in the background, keeping only its newest frame."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from edgedrowsy.errors import VideoError
from edgedrowsy.io.containers import is_untimed, open_container, video_tracks
from edgedrowsy.io.pictures import Developer
from edgedrowsy.io.video import Video, VideoFrame, hide_secrets

SILENCE_S = 0.2
TIMEOUTS_S = 8.0, 3.0  # To connect, and between packets.
_RETRY_S, _POLL_S = 0.5, 0.002
_MOST_LAG_S = 0.5


def open_stream(url: str, track: int) -> Video:
    options = {"rtsp_flags": "prefer_tcp", "flags": "low_delay", "analyzeduration": "500000"}
    return LiveVideo(
        hide_secrets(url), lambda: open_container(url, options=options, timeout=TIMEOUTS_S), track
    )


class LiveVideo(Video):
    live = True

    def __init__(self, name: str, connect: Callable[[], InputContainer], track: int = 0) -> None:
        self.name, self._connect, self._track = name, connect, track
        try:
            container = connect()
        except av.FFmpegError as error:  # Its own text holds the URL, password and all.
            reason = "no answer" if isinstance(error, av.ExitError) else error.strerror
        else:
            if reason := self._lacks(container):
                container.close()
        if reason:  # Raised out here, so that it keeps no link to the original.
            raise VideoError(f"cannot open {name}: {reason}")
        if (count := len(video_tracks(container))) > 1:
            self.note = f"track {track} of tracks 0 to {count - 1}; --track chooses"
        self._started = time.monotonic()
        self._newest: tuple[NDArray[np.uint8], float] | None = None
        self._arrived, self._closed = threading.Condition(), threading.Event()
        self._time = 0.0
        self._thread = threading.Thread(target=self._read, args=(container,), daemon=True)
        self._thread.start()

    def _lacks(self, container: InputContainer) -> str:
        count = len(video_tracks(container))
        return (
            "" if count > self._track else "it has no video" + f" track {self._track}" * bool(count)
        )

    def _now(self) -> float:
        return time.monotonic() - self._started

    def __iter__(self) -> Iterator[VideoFrame]:
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._newest or self._closed.is_set(), SILENCE_S)
                newest, self._newest = self._newest, None
            if self._closed.is_set():
                return
            image, at = newest or (None, self._now())
            self._time = max(at, self._time + 1e-4)
            yield VideoFrame(image, self._time)

    def close(self) -> None:
        self._closed.set()
        with self._arrived:
            self._arrived.notify_all()
        self._thread.join(1.0)  # If it is stuck on a dead source, it ends at its timeout.

    def _read(self, container: InputContainer | None) -> None:
        """On any error the consumer sees silence, which is all that it can act on."""
        while not self._closed.is_set():
            # A camera's packets and frames point into memory that closing it unmaps. An error's
            # traceback holds them too, so it is dropped before the container is closed.
            with (
                suppress(av.FFmpegError),
                container or self._connect() as connected,
                suppress(av.FFmpegError),
            ):
                if not self._lacks(connected):
                    self._receive(connected)
            container = None
            self._closed.wait(_RETRY_S)

    def _receive(self, container: InputContainer) -> None:
        """Time frames by the source's stamps, which networks do not jitter, on our own clock."""
        stream, untimed, offset = video_tracks(container)[self._track], is_untimed(container), None
        developer = Developer(stream.sample_aspect_ratio)
        with closing(self._frames(container, stream)) as frames:  # type: ignore[type-var]
            for frame in frames:
                now = self._now()
                stamp = now if untimed or frame.time is None else frame.time
                if offset is None or not 0 <= now - (stamp + offset) < _MOST_LAG_S:
                    offset = now - stamp
                raw = stream.codec_context.name == "rawvideo"
                image = developer.develop(frame, turn=not raw)
                if raw:
                    image = image.copy()
                    image.flags.writeable = False
                with self._arrived:
                    self._newest = image, stamp + offset
                    self._arrived.notify()

    def _frames(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        """Until the source ends, is closed, or has given no frame for too long."""
        deadline = time.monotonic() + TIMEOUTS_S[0]
        while not self._closed.is_set() and time.monotonic() < deadline:
            try:
                for packet in container.demux(stream):
                    if packet.size:  # A spoilt buffer comes empty, which would end the decoder.
                        for frame in packet.decode():
                            deadline = time.monotonic() + TIMEOUTS_S[1]
                            yield frame
                    if self._closed.is_set() or (not packet.size and time.monotonic() > deadline):
                        break
                return
            except (av.BlockingIOError, av.InvalidDataError):  # No frame yet, or one bad one.
                time.sleep(_POLL_S)
