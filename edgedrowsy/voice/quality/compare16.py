"""The 6,373 ComParE16 functionals. openSMILE is not free for commercial use, so it is optional."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from edgedrowsy.errors import ModelError
from edgedrowsy.voice import audio
from edgedrowsy.voice.cache import Store, cached

_LONGEST_S = 600  # openSMILE holds every frame of every descriptor.


@functools.cache
def extractor() -> Any:
    try:
        import opensmile
    except ModuleNotFoundError:
        raise ModelError(
            "ComParE16 needs openSMILE, whose licence is non-commercial: pip install opensmile"
        ) from None
    return opensmile.Smile(opensmile.FeatureSet.ComParE_2016, opensmile.FeatureLevel.Functionals)


def functionals(path: Path, cache: Store, version: int = audio.VERSION) -> audio.Floats:
    def compute() -> dict[str, audio.Floats]:
        samples = audio.read(path, _LONGEST_S, version)
        # It works on 16-bit samples, where full scale would wrap round.
        return {"values": extractor()(0.9 * samples / np.abs(samples).max(), audio.RATE).ravel()}

    return cached(cache, path, f"compare16 {version}", compute)["values"]
