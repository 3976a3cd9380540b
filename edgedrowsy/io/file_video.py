"""Reads a recording, frame by frame, with its own timestamps."""

import itertools
import os
from collections.abc import Generator, Iterator

import av

from edgedrowsy.errors import VideoError
from edgedrowsy.io.containers import open_container
from edgedrowsy.io.pictures import upright_gray
from edgedrowsy.io.video import Video, VideoFrame, hide_secrets

_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would draw a text file as a video.
_RESTART_S = 0.5
_SHORT_BY_S = 1.0


class FileVideo(Video):
    live = False

    def __init__(self, path: str, threads: int = 0) -> None:
        """With 0 `threads`, the decoder chooses."""
        self.name, self._threads = hide_secrets(path), threads
        if os.path.isfile(path) and os.path.getsize(path) == 0:
            raise VideoError(f"cannot read {self.name}: the file is empty")
        try:
            # With "file:" a colon in the name is not taken for a protocol, and a playlist cannot
            # make FFmpeg connect anywhere.
            self._container = open_container(f"file:{path}", options={"protocol_whitelist": "file"})
        except av.InvalidDataError:
            raise VideoError(
                f"cannot read {self.name}: it is not a video, or it was cut short before its index"
            ) from None
        except av.FFmpegError as error:
            raise VideoError(f"cannot read {self.name}: {error.strerror}") from None
        self._decoded = self._decode()
        first = next(self._decoded, None)
        if first is None:
            self.close()
            raise VideoError(f"cannot read {self.name}: it holds no video frames")
        self._frames = itertools.chain([first], self._decoded)

    def __iter__(self) -> Iterator[VideoFrame]:
        return self._frames

    def close(self) -> None:
        self._decoded.close()
        self._container.close()

    def _decode(self) -> Generator[VideoFrame, None, None]:
        cover_art = av.stream.Disposition.attached_pic
        streams = [s for s in self._container.streams.video if not s.disposition & cover_art]
        if (
            not streams
            or not streams[0].codec_context
            or streams[0].codec_context.name in _TEXT_CODECS
        ):
            return
        stream = streams[0]
        stream.codec_context.thread_count = self._threads
        if stream.frames and stream.average_rate:  # Of a cut AVI, only this is the full length.
            self.duration_s = float(stream.frames / stream.average_rate)
        elif stream.duration and stream.time_base:
            self.duration_s = float(stream.duration * stream.time_base)
        elif self._container.duration:
            self.duration_s = self._container.duration / av.time_base
        interval_s = 1 / float(stream.guessed_rate or stream.average_rate or 30)
        origin, time = None, -interval_s
        for frame in self._pictures(stream):
            stamp = frame.time
            if stamp is not None and (origin is None or stamp - origin < time - _RESTART_S):
                origin = stamp - (time + interval_s)  # The first frame, or recordings joined.
            if stamp is None or origin is None:
                time += interval_s
            else:
                time = stamp - origin if stamp - origin > time else time + 1e-3
            yield VideoFrame(upright_gray(frame), time)
        if self.duration_s and time + interval_s < self.duration_s - _SHORT_BY_S:
            self.warning = f"it ends at {time:.1f} s of {self.duration_s:.1f} s"

    def _pictures(self, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        """All that can be decoded: a recording cut by a power loss still holds most of a drive."""
        try:
            for packet in self._container.demux(stream):
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    self.warning = "some frames are damaged and were skipped"
        except av.FFmpegError as error:
            self.warning = f"the rest of it is unreadable ({error.strerror})"
