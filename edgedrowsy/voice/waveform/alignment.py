"""Forced alignment of English speech to its text, with PocketSphinx and its own model."""

import functools
import string
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder

from edgedrowsy.voice import audio
from edgedrowsy.voice.cache import Store, cached
from edgedrowsy.voice.text import words
from edgedrowsy.voice.waveform.phonetics import SILENCE

_LONGEST_S = 120  # The aligner's memory grows with the frames times the phones.
_DELAY = 1  # Its frames start where ours are centred, and last 26 ms.
UNKNOWN = "?"
_MOST_UNKNOWN = 0.25  # Of the words; more means another language.
# A word outside the dictionary is sounded out, only to keep its neighbours in place.
_SOUNDS = "AH B K D EH F G HH IH JH K L M N OW P K R S T UH V W S IY Z"
_LETTERS = dict(zip(string.ascii_lowercase, _SOUNDS.split(), strict=True))
_GUESSED = "guess_"


@functools.cache
def _decoder() -> Decoder:
    return Decoder(samprate=audio.RATE, lm=None, bestpath=False, loglevel="FATAL")


def phones(path: Path, text: str, cache: Store = None) -> NDArray[np.str_]:
    """Each frame's phone, or `UNKNOWN`. None at all if the speech does not fit the text."""

    def compute() -> dict[str, NDArray[np.str_]]:
        return {"phones": np.array(_align(audio.read(path, _LONGEST_S), words(text)), "U5")}

    return cached(cache, path, f"phones {words(text)}", compute)["phones"]


def _entry(word: str) -> str:
    decoder = _decoder()
    if decoder.lookup_word(word):
        return word
    if not decoder.lookup_word(guess := _GUESSED + word):
        decoder.add_word(guess, " ".join(_LETTERS.get(letter, "AH") for letter, _ in groupby(word)))
    return guess


def _align(samples: audio.Floats, spoken: list[str]) -> list[str]:
    entries = list(map(_entry, spoken))
    if sum(entry.startswith(_GUESSED) for entry in entries) >= _MOST_UNKNOWN * len(entries):
        return []
    decoder, sound = _decoder(), (samples * (30000 / np.abs(samples).max())).astype(np.int16)

    def decode() -> None:
        decoder.reinit_feat()  # Or the last recording's noise estimate would carry over.
        decoder.start_utt()
        decoder.process_raw(sound.tobytes(), full_utt=True)
        decoder.end_utt()

    try:
        decoder.set_align_text(" ".join(entries))
        decode()  # The words first,
        if not decoder.hyp() or decoder.hyp().hypstr.split() != entries:
            return []
        decoder.set_alignment()
        decode()  # then the phones within them.
    except RuntimeError:
        return []
    frames = [SILENCE] * _DELAY
    for word in decoder.get_alignment():
        for phone in word:
            frames += [UNKNOWN if word.name.startswith(_GUESSED) else phone.name] * phone.duration
    return frames[: len(samples) // audio.HOP]
