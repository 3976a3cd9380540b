"""Forced alignment of English speech to its text, with PocketSphinx and its own model."""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder

from edgedrowsy.voice import audio
from edgedrowsy.voice.cache import Folder, cached
from edgedrowsy.voice.text import words
from edgedrowsy.voice.waveform.phonetics import SILENCE

_LONGEST_S = 120  # The aligner's memory grows with the frames times the phones.
_DELAY = 1  # Its frames start where ours are centred, and last 26 ms.


@functools.cache
def _decoder() -> Decoder:
    return Decoder(samprate=audio.RATE, lm=None, bestpath=False, loglevel="FATAL")


def phones(path: Path, text: str, cache: Folder = None) -> NDArray[np.str_]:
    """Each frame's phone. None at all if a word is unknown, or the speech does not fit the text."""
    spoken = " ".join(words(text))

    def compute() -> dict[str, NDArray[np.str_]]:
        return {"phones": np.array(_align(audio.read(path, _LONGEST_S), spoken), "U5")}

    return cached(cache, path, f"phones {spoken}", compute)["phones"]


def _align(samples: audio.Floats, spoken: str) -> list[str]:
    decoder, sound = _decoder(), (samples * (30000 / np.abs(samples).max())).astype(np.int16)

    def decode() -> None:
        decoder.reinit_feat()  # Or the last recording's noise estimate would carry over.
        decoder.start_utt()
        decoder.process_raw(sound.tobytes(), full_utt=True)
        decoder.end_utt()

    try:
        decoder.set_align_text(spoken)
        decode()  # The words first,
        if not decoder.hyp() or decoder.hyp().hypstr != spoken:
            return []
        decoder.set_alignment()
        decode()  # then the phones within them.
    except RuntimeError:
        return []
    aligned = decoder.get_alignment().phones()
    frames = [SILENCE] * _DELAY + [p.name for p in aligned for _ in range(p.duration)]
    return frames[: len(samples) // audio.HOP]
