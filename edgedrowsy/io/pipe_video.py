"""Reads a pipe. It is live, so a stall shows; but no frame is dropped: its writer can wait."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import av

from edgedrowsy.errors import VideoError
from edgedrowsy.io.containers import is_untimed, open_container, stated_rate, video_tracks
from edgedrowsy.io.file_video import Stamps
from edgedrowsy.io.live_video import SILENCE_S
from edgedrowsy.io.pictures import Developer
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.video import NO_RATE, Video, VideoFrame

_STALL_S = 1.0  # A shorter wait is a hiccup of the writer's, and no gap in the drive.
_BURST = 60, 0.3  # No camera gives so many frames in so few seconds: they are a file's.
_OPTIONS = {"protocol_whitelist": "file,pipe", "analyzeduration": "100000"}


class PipeVideo(Video):
    def __init__(self, path: str, reading: Reading) -> None:
        """`path` is a named pipe, "-" for standard input, or a file of raw frames."""
        self.live = path == "-" or not os.path.isfile(path)
        if not (self.live or reading.fps):
            raise VideoError(f"cannot read {path}: {NO_RATE}")
        self.name = "standard input" if path == "-" else path
        self._url, self._reading = "pipe:0" if path == "-" else f"file:{path}", reading
        self._frames: queue.Queue[VideoFrame | VideoError | None] = queue.Queue(2)
        self._closed = threading.Event()
        self._times = self._timed()
        threading.Thread(target=self._read, daemon=True).start()

    def __iter__(self) -> Iterator[VideoFrame]:
        return self._times

    def _timed(self) -> Iterator[VideoFrame]:
        """A stall counts as time, so the frames after it come that much later than they say."""
        last = shown = offset = 0.0
        while not self._closed.is_set():
            since, wait_s = time.monotonic(), _STALL_S
            while True:
                with suppress(queue.Empty):
                    frame = self._frames.get(timeout=wait_s)
                    break
                if self._closed.is_set():
                    return
                shown, wait_s = last + time.monotonic() - since, SILENCE_S
                yield VideoFrame(None, shown)
            if frame is None:
                return
            if isinstance(frame, VideoError):
                raise frame
            if shown > last:
                offset = max(offset, shown + 1e-3 - frame.time)
            last = shown = frame.time + offset
            yield VideoFrame(frame.image, last)

    def close(self) -> None:
        self._closed.set()

    def _put(self, item: VideoFrame | VideoError | None) -> None:
        while not self._closed.is_set():
            with suppress(queue.Full):
                return self._frames.put(item, timeout=SILENCE_S)

    def _read(self) -> None:
        problem, count = "it holds no video frames", 0
        try:
            for frame in self._decode():
                self._put(frame)
                count += 1
                if self._closed.is_set():
                    return
        except av.FFmpegError as error:
            problem = str(error.strerror)
            self.warning = f"the rest of it is unreadable ({problem})"
        except VideoError as error:
            problem, count = str(error), 0
        finally:
            self._put(None if count else VideoError(f"cannot read {self.name}: {problem}"))

    def _decode(self) -> Iterator[VideoFrame]:
        raw = self._reading.raw_options()
        options = _OPTIONS | raw | ({"probesize": "32"} if raw else {})
        with open_container(
            self._url, format="rawvideo" if raw else None, options=options
        ) as container:
            track, untimed = self._reading.track or 0, is_untimed(container)
            if len(streams := video_tracks(container)) <= track:
                return
            if len(streams) > 1 and self._reading.track is None:
                raise VideoError("it has several video tracks; name the driver's with --track")
            stream, stamps, count = streams[track], Stamps(), 0
            developer = Developer(stream.sample_aspect_ratio)
            for packet in container.demux(stream):
                if raw and packet.is_corrupt:
                    self.warning = "it ends within a frame; check the format and the size"
                    return
                with suppress(av.InvalidDataError):
                    for frame in packet.decode():
                        count += 1
                        if (
                            rate := (not raw and stated_rate(container, stream))
                            or self._reading.fps
                        ):
                            at = stamps.next(None if untimed or raw else frame.time, 1 / rate)
                        else:
                            at = stamps.next(time.monotonic(), 0.0)
                            if count == _BURST[0] and at < _BURST[1]:
                                raise VideoError(NO_RATE)
                        yield VideoFrame(developer.develop(frame), at)
