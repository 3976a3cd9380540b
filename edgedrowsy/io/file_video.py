"""Reads a recording, frame by frame, with its own timestamps."""

import itertools
import os
from collections.abc import Generator, Iterator

import av

from edgedrowsy.errors import VideoError
from edgedrowsy.io.containers import is_untimed, open_container, stated_rate, video_tracks
from edgedrowsy.io.pictures import Developer
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.video import NO_RATE, Video, VideoFrame, hide_secrets

_RESTART_S = 0.5
_SHORT_BY_S = 1.0
_TRAILER_BYTES = 100  # Multipart JPEG ends with a boundary that FFmpeg takes for damage.


class Stamps:
    """Turns a recording's timestamps into times that rise from 0."""

    def __init__(self) -> None:
        self._origin, self.time = 0.0, -1.0

    def next(self, stamp: float | None, interval_s: float) -> float:
        expected = self.time + interval_s if self.time >= 0 else 0.0
        if stamp is None:
            self.time = expected
            return expected
        if self.time < 0 or stamp - self._origin < self.time - _RESTART_S:
            self._origin = stamp - expected  # The first frame, or recordings joined.
        self.time = stamp - self._origin if stamp - self._origin > self.time else self.time + 1e-3
        return self.time


class FileVideo(Video):
    live = False

    def __init__(self, path: str, reading: Reading, threads: int = 0) -> None:
        """With 0 `threads`, the decoder chooses. With no track named, it reads the first."""
        self.name, self._threads, self._fps = hide_secrets(path), threads, reading.fps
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
        streams = video_tracks(self._container)
        self.tracks, self.track, self._read_to_s = len(streams), reading.track or 0, 0.0
        tags = self._container.metadata
        # Apple's has the zone, and is always of the start.
        self.created = tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time")
        self._decoded = self._decode(streams, self.track)
        try:
            if not (first := list(itertools.islice(self._decoded, 2))):
                raise VideoError(f"cannot read {self.name}: it holds no video frames")
        except VideoError:
            self.close()
            raise
        self._frames = itertools.chain(first, self._decoded)

    def __iter__(self) -> Iterator[VideoFrame]:
        return self._frames

    def length_s(self) -> float:
        """Where none is stated, it counts the frames without decoding them, and uses them up."""
        if self.duration_s:
            return self.duration_s
        stream = video_tracks(self._container)[self.track]
        frames = 2 + sum(packet.size > 0 for packet in self._container.demux(stream))
        return frames / (stated_rate(self._container, stream) or self._fps or 1)

    def close(self) -> None:
        self._decoded.close()
        self._container.close()

    def _decode(
        self, streams: list[av.VideoStream], track: int
    ) -> Generator[VideoFrame, None, None]:
        if not streams:
            return
        if track >= len(streams):
            raise VideoError(
                f"cannot read {self.name}: it has no track {track}; its last is {len(streams) - 1}"
            )
        stream, container = streams[track], self._container
        stream.codec_context.thread_count, untimed = self._threads, is_untimed(container)
        self.duration_s = None if untimed else self._stated_length_s(stream)
        developer, stamps, rate = Developer(stream.sample_aspect_ratio), Stamps(), None
        frame = None
        for number, frame in enumerate(self._pictures(stream)):
            rate = rate or stated_rate(container, stream) or self._fps
            if number and not rate:  # One picture alone needs none.
                raise VideoError(f"cannot read {self.name}: {NO_RATE}")
            time = stamps.next(None if untimed else frame.time, 1 / (rate or 1))
            yield VideoFrame(developer.develop(frame), time)
        shown_s = 0 if untimed or frame is None else (frame.duration or 0) * (frame.time_base or 0)
        self.end_s = stamps.time + float(shown_s or 1 / (rate or 1))
        end_s = max(self.end_s, self._read_to_s)
        if self.duration_s and end_s < self.duration_s - _SHORT_BY_S:
            self.warning = f"it ends at {stamps.time:.1f} s of {self.duration_s:.1f} s"

    def _stated_length_s(self, stream: av.VideoStream) -> float | None:
        if self._container.format.name == "avi" and stream.frames and stream.average_rate:
            return float(stream.frames / stream.average_rate)  # Only this survives a cut.
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return self._container.duration / av.time_base if self._container.duration else None

    def _pictures(self, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        """All that can be decoded: a recording cut by a power loss still holds most of a drive."""
        # Where only the whole file's length is stated, any stream may be the one that reaches it.
        shared, read_bytes = not stream.duration, 0
        try:
            for packet in self._container.demux() if shared else self._container.demux(stream):
                read_bytes = max(read_bytes + packet.size, (packet.pos or 0) + packet.size)
                if shared and packet.pts is not None and packet.time_base:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._read_to_s = max(self._read_to_s, end_s)
                if packet.stream and packet.stream.index == stream.index:
                    try:
                        yield from packet.decode()  # type: ignore[misc]
                    except av.InvalidDataError:
                        self.warning = "some frames are damaged and were skipped"
        except av.FFmpegError as error:
            if (self._container.size or 0) - read_bytes > _TRAILER_BYTES:
                self.warning = f"the rest of it is unreadable ({error.strerror})"
