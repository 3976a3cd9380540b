"""Decodes any recording to 16 kHz mono, a few seconds at a time."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from edgedrowsy.errors import AudioError
from edgedrowsy.io.containers import open_container

Floats = NDArray[np.float32]

RATE = 16000
HOP = 160  # Samples from one frame of measures to the next.
FRAME_S = HOP / RATE
SHORTEST_S, LONGEST_S = 0.5, 4 * 3600
_SILENT_PEAK = 1e-4  # Three steps of 16-bit audio.
_WILD_PEAK = 1e6  # Some programs write floats on the 16-bit scale; none goes further.
_SLOPPY_BYTES, _UNKNOWN_SIZE = 64, 0x7FFF0000  # Recorders that write to a pipe state a huge size.
_LOST_S = 0.25  # Encoders' padding explains a smaller gap to the length in the header.
# Without this list FFmpeg would also follow playlists, to other files and hosts.
_FORMATS = "wav,w64,flac,ogg,mp3,mov,aac,aiff,caf,matroska,amr"


def unusable(path: Path, problem: str) -> AudioError:
    return AudioError({str(path): problem})


def open_file(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise unusable(path, f"cannot be read: {error.strerror}") from None


def read(path: Path, longest_s: int = LONGEST_S) -> Floats:
    return np.concatenate(list(stream(path, longest_s)))


def stream(path: Path, longest_s: int = LONGEST_S) -> Iterator[Floats]:
    """Consecutive blocks. What shows only at the end, such as silence, is raised there."""
    seconds, peak, too_long = 0.0, 0.0, f"is longer than {longest_s // 60} minutes; split it"
    with open_file(path) as file, _open_container(path, file) as container:
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            raise unusable(path, "has no audio that can be decoded")
        if (promised_s := _promised_s(container)) > longest_s:
            raise unusable(path, too_long)
        for block in _decode(path, container):
            seconds, peak = seconds + len(block) / RATE, max(np.abs(block).max(), peak)
            if not peak < _WILD_PEAK:
                raise unusable(path, "is damaged: some samples are infinite or not numbers")
            if seconds > longest_s:
                raise unusable(path, too_long)
            yield block
    if seconds < promised_s - _LOST_S:
        raise unusable(path, f"is damaged: it holds {seconds:.1f} of its {promised_s:.1f} s")
    if seconds < SHORTEST_S:
        raise unusable(path, f"is too short: {seconds:.2f} s, under {SHORTEST_S} s")
    if peak < _SILENT_PEAK:
        raise unusable(path, "is silent")


def _open_container(path: Path, file: BinaryIO) -> InputContainer:
    try:
        cut = _is_cut(file)
        file.seek(0)
        if not cut:
            options = {"format_whitelist": _FORMATS}
            return open_container(file, container_options=options)
    except (av.FFmpegError, OSError):
        raise unusable(path, "is damaged, or is not WAV, FLAC, Opus, MP3 or M4A") from None
    raise unusable(path, "is damaged: its end is cut off")


def _is_cut(file: BinaryIO) -> bool:
    """FFmpeg takes what is left of a WAV or Ogg file for the whole of it."""
    start, size = file.read(8), file.seek(0, os.SEEK_END)
    if start.startswith(b"RIFF"):
        return size + _SLOPPY_BYTES < int.from_bytes(start[4:], "little") < _UNKNOWN_SIZE
    if not start.startswith(b"OggS"):
        return False
    file.seek(max(size - (1 << 16), 0))
    page = file.read().rpartition(b"OggS\0")[2][21:]  # From its table of segment lengths on.
    return not page or len(page) < 1 + page[0] + sum(page[1 : 1 + page[0]])


def _promised_s(container: InputContainer) -> float:
    """The header's duration, or 0 where FFmpeg may only have guessed it from the bit rate."""
    track = container.streams.audio[0]
    seconds = float((track.duration or 0) * (track.time_base or 0))
    fits_the_file = seconds * (track.bit_rate or 0) / 8 < 1.01 * (container.size or 0)
    return 0.0 if container.format.name in ("mp3", "aac", "amr") and fits_the_file else seconds


def _decode(path: Path, container: InputContainer) -> Iterator[Floats]:
    # FFmpeg's own mix to mono would make a stereo copy 3 dB louder than the original.
    resampler = av.AudioResampler("fltp", rate=RATE, frame_size=4 * RATE)
    try:
        for frame in chain(container.decode(audio=0), [None]):
            yield from (out.to_ndarray().mean(axis=0) for out in resampler.resample(frame))
    except (av.FFmpegError, ValueError):  # The second, if the rate or the channels change.
        raise unusable(path, "is damaged: it cannot be decoded to its end") from None
