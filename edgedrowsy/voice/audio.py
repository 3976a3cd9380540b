"""Decodes any recording to 16 kHz mono, a few seconds at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from edgedrowsy.errors import AudioError

Floats = NDArray[np.float32]

RATE = 16000
HOP = 160  # Samples from one frame of measures to the next.
FRAME_S = HOP / RATE
SHORTEST_S, LONGEST_S = 0.5, 4 * 3600
_LOWEST_RATE = 8000
_SILENT_PEAK = 1e-4  # Three steps of 16-bit audio.
_LOST_S = 0.25  # Encoders' padding explains a smaller gap to the length in the header.
# Without this list FFmpeg would also follow playlists, to other files and hosts.
_FORMATS = "wav,w64,flac,ogg,mp3,mov,aac,aiff,caf,matroska,amr,asf"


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
    samples, peak, too_long = 0, 0.0, f"is longer than {longest_s // 60} minutes; split it"
    with open_file(path) as file:
        try:
            container = av.open(file, "r", container_options={"format_whitelist": _FORMATS})
        except (av.FFmpegError, OSError):
            raise unusable(path, "is damaged, or is not WAV, FLAC, Opus, MP3 or M4A") from None
        with container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise unusable(path, "has no audio that can be decoded")
            track = container.streams.audio[0]
            stated_s = float((track.duration or 0) * (track.time_base or 0))
            if stated_s > longest_s:
                raise unusable(path, too_long)
            try:
                for block in _decode(container, track):
                    samples, peak = samples + len(block), max(np.abs(block).max(), peak)
                    if not np.isfinite(peak):
                        raise unusable(path, "is damaged: some samples are not numbers")
                    if samples > longest_s * RATE:
                        raise unusable(path, too_long)
                    yield block
            except av.FFmpegError:
                raise unusable(path, "is damaged: it cannot be decoded to its end") from None
    if samples < SHORTEST_S * RATE:
        raise unusable(path, f"is too short: {samples / RATE:.2f} s, under {SHORTEST_S} s")
    if peak < _SILENT_PEAK:
        raise unusable(path, "is silent")


def _decode(container: av.container.InputContainer, track: av.AudioStream) -> Iterator[Floats]:
    # FFmpeg's own mix to mono would make a stereo copy 3 dB louder than the original.
    resampler = av.AudioResampler("fltp", rate=RATE, frame_size=4 * RATE)
    for frame in container.decode(track):
        yield from (out.to_ndarray().mean(axis=0) for out in resampler.resample(frame))
    yield from (out.to_ndarray().mean(axis=0) for out in resampler.resample(None))
