"""The sound in any file that FFmpeg reads, and whether all of it is there."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from edgedrowsy.io.containers import open_container
from edgedrowsy.voice.conditioning import Floats

_BLOCK_S = 4
_LOST_S = 0.25  # Encoders' padding explains a smaller gap to the length in the header.
_LAST_PICTURE_S = 1  # A video need not state how long its last picture lasts.
_LAST_PACKETS = 10  # FFmpeg may hand over a few more after the one that a cut tore.
_SLOPPY_BYTES, _UNKNOWN_SIZE = 64, 0x7FFF0000  # Recorders that write to a pipe state a huge size.
# FFmpeg gets the open file and may open nothing else, so a playlist reaches no file or host.
_NO_OTHER_FILE = {"protocol_whitelist": "none"}
# What FFmpeg's durations and flags are worth, by format:
_BY_BIT_RATE = ("mp3", "aac", "amr", "ac3", "eac3", "dts", "w64", "caf")  # May be a guess.
_WHOLE_FILE = ("asf", "avi", "mpeg", "mpegts")  # Is not the sound track's own.
_PIPED = ("wav", "w64", "caf")  # Without a stated size, a whole file ends in a short packet.
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")  # They lie between joined files.
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_CUT = "is damaged: its end is cut off"


class Unusable(Exception):
    """Its message follows the file's name."""


class SoundTrack:
    """The one that a player would choose."""

    def __init__(self, container: InputContainer) -> None:
        tracks = [track for track in container.streams.audio if track.codec_context]
        if not tracks:
            raise Unusable("has no sound track that can be decoded")
        if container.format.long_name.startswith("PCM "):  # FFmpeg would assume 44.1 kHz.
            raise Unusable("holds bare samples, and does not state their rate; save it as WAV")
        self._container, self._kind = container, container.format.name
        self._track = max(tracks, key=lambda t: bool(t.disposition & av.stream.Disposition.default))
        self._own_length = bool(self._track.duration) and self._kind not in _WHOLE_FILE
        self._reached_s = 0.0  # By any track.
        self.channels = self._track.codec_context.channels
        self.stated_s = self._stated_s()

    def blocks(self, rate: int) -> Iterator[Floats]:
        """A row for each channel. What is missing is raised at the end."""
        held_s = 0.0
        try:
            for block in _resampled(self._frames(), rate):
                held_s += block.samples / rate
                yield block.to_ndarray().astype(np.float32, copy=False)
        except av.FFmpegError:
            raise Unusable("is damaged: it cannot be decoded to its end") from None
        if not self._own_length:
            held_s = self._reached_s
        others = not self._own_length and len(self._container.streams) > 1
        if held_s < self.stated_s - (_LAST_PICTURE_S if others else _LOST_S):
            raise Unusable(
                f"is damaged or cut off: it holds {held_s:.1f} of its {self.stated_s:.1f} s"
            )

    def _stated_s(self) -> float:
        """0 where FFmpeg may only have guessed it."""
        track, container = self._track, self._container
        if not self._own_length:
            return (container.duration or 0) / av.time_base
        seconds = float((track.duration or 0) * (track.time_base or 0))
        needed = seconds * (track.codec_context.bit_rate or 0) / 8
        fits_the_file = needed < 1.01 * (container.size or 0)
        return 0.0 if self._kind in _BY_BIT_RATE and fits_the_file else seconds

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Passes over padding, tags and a moment's glitch, as a player does."""
        lost_s, sync, since_torn = 0.0, b"", math.inf
        sized = self._kind not in _PIPED or self._track.frames > 0
        for packet in self._container.demux():
            if not self._own_length and (stamp := packet.pts or packet.dts) is not None:
                self._reached_s = max(self._reached_s, _seconds(packet, stamp) + _length_s(packet))
            since_torn = 0 if sized and packet.is_corrupt else since_torn + 1
            if packet.stream is not self._track:
                continue
            try:
                yield from self._track.decode(packet)
                sync = bytes(packet)[:2]
            except av.FFmpegError:
                content = bytes(packet)
                if sync.startswith(content[:2]) and not content.endswith(bytes(_SLOPPY_BYTES)):
                    since_torn = 0  # It begins as a frame does, and is not padded.
                if (rest := content.lstrip(b"\0\xff")) and not rest.startswith(_TAGS):
                    lost_s += _length_s(packet)
        if since_torn < _LAST_PACKETS:
            raise Unusable(_CUT)
        if lost_s > _LOST_S:
            raise Unusable(f"is damaged: {lost_s:.1f} s of it cannot be decoded")


@contextmanager
def sound_track(file: BinaryIO) -> Iterator[SoundTrack]:
    try:
        if _is_cut(file):
            raise Unusable(_CUT)
        file.seek(0)
        container = open_container(file, container_options=_NO_OTHER_FILE)
    except (av.FFmpegError, OSError):
        raise Unusable("is damaged or cut off, or is no sound or video file") from None
    with container:
        yield SoundTrack(container)


def _resampled(frames: Iterator[av.AudioFrame], rate: int) -> Iterator[av.AudioFrame]:
    fresh = partial(av.AudioResampler, "fltp", rate=rate, frame_size=_BLOCK_S * rate)
    resampler = fresh()
    for frame in frames:
        try:
            yield from resampler.resample(frame)
        except ValueError:  # Files that were joined need not share a rate or their channels.
            yield from resampler.resample(None)
            yield from (resampler := fresh()).resample(frame)
    yield from resampler.resample(None)


def _length_s(packet: av.Packet) -> float:
    return _seconds(packet, packet.duration or 0)


def _seconds(packet: av.Packet, ticks: int) -> float:
    return ticks * float(packet.time_base or 0)


def _is_cut(file: BinaryIO) -> bool:
    """FFmpeg takes what is left of a WAV, AVI, Windows Media or Ogg file for the whole of it."""
    start, size = file.read(1 << 12), file.seek(0, os.SEEK_END)
    if start.startswith(b"OggS"):
        file.seek(max(size - (1 << 16), 0))
        page = file.read().rpartition(b"OggS\0")[2][21:]  # From its table of segment lengths on.
        return not page or len(page) < 1 + page[0] + sum(page[1 : 1 + page[0]])
    sizes = {b"RIFF": start[4:8], b"riff": start[16:24]}
    stated = sizes.get(start[:4]) or start.partition(_ASF_PROPERTIES)[2][24:32]
    return size + _SLOPPY_BYTES < int.from_bytes(stated, "little") < _UNKNOWN_SIZE
