"""Any recording as clean mono samples, a few seconds at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from edgedrowsy.errors import AudioError
from edgedrowsy.voice.conditioning import Floats, mixed, without_rumble
from edgedrowsy.voice.decoding import SoundTrack, Unusable, sound_track

RATE = 16000
HOP = 160  # Samples from one frame of measures to the next.
FRAME_S = HOP / RATE
SHORTEST_S, LONGEST_S = 0.5, 4 * 3600
# Of the measuring. A saved model records it, and is only ever fed what it was trained on.
# Version 1 leaves rumble in, under the formants and CPP too, and seeks no telephone's pitch.
VERSION = 2
_SILENT_PEAK = 1e-4  # Three steps of 16-bit audio.
_WILD_PEAK = 1e6  # Some programs write floats on the 16-bit scale; none goes further.


def unusable(path: Path, problem: str) -> AudioError:
    return AudioError({str(path): problem})


def open_file(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise unusable(path, f"cannot be read: {error.strerror}") from None


def channels(path: Path) -> int:
    with _opened(path) as track:
        return track.channels


def read(path: Path, longest_s: int = LONGEST_S, version: int = VERSION) -> Floats:
    return np.concatenate(list(stream(path, longest_s, version)))


def stream(
    path: Path, longest_s: int = LONGEST_S, version: int = VERSION, rate: int = RATE
) -> Iterator[Floats]:
    """Consecutive blocks. What shows only at the end, such as silence, is raised there."""
    peak = 0.0
    with _opened(path) as track:
        _check_not_longer(track.stated_s, longest_s)
        mono = mixed(_sane(track.blocks(rate), rate, longest_s), rate)
        for block in without_rumble(mono, rate) if version > 1 else mono:
            peak = max(np.abs(block).max(), peak)
            yield block
    if peak < _SILENT_PEAK:
        raise unusable(path, "is silent")


@contextmanager
def _opened(path: Path) -> Iterator[SoundTrack]:
    try:
        with open_file(path) as file, sound_track(file) as track:
            yield track
    except Unusable as problem:
        raise unusable(path, str(problem)) from None


def _sane(blocks: Iterable[Floats], rate: int, longest_s: int) -> Iterator[Floats]:
    seconds = 0.0
    for block in blocks:
        if not np.abs(block).max() < _WILD_PEAK:
            raise Unusable("is damaged: some samples are infinite or not numbers")
        _check_not_longer(seconds := seconds + block.shape[1] / rate, longest_s)
        yield block
    if seconds < SHORTEST_S:
        raise Unusable(f"is too short: {seconds:.2f} s, under {SHORTEST_S} s")


def _check_not_longer(seconds: float, longest_s: int) -> None:
    if seconds > longest_s:
        raise Unusable(f"is longer than {longest_s // 60} minutes; split it")
