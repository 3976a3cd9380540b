"""Opens a saved voice model, of whichever system."""

import os
from pathlib import Path
from typing import Any

from edgedrowsy.errors import ModelError
from edgedrowsy.runtime import model_folder
from edgedrowsy.voice.audio import VERSION
from edgedrowsy.voice.quality.embedding import IVectors
from edgedrowsy.voice.quality.system import QualitySystem
from edgedrowsy.voice.reading.system import ReadingSystem
from edgedrowsy.voice.trainable import Trainable
from edgedrowsy.voice.waveform.articulation import ArticulatoryNets
from edgedrowsy.voice.waveform.system import WaveformSystem

SYSTEMS: dict[str, type[Trainable]] = {
    kind.name: kind
    for kind in (QualitySystem, WaveformSystem, ReadingSystem, ArticulatoryNets, IVectors)
}


def load_model(folder: str | os.PathLike[str], **options: Any) -> Any:
    """`options` replace parameters that say how it runs, such as `cache` or `backend`."""
    folder = Path(folder)
    if not model_folder.has(folder, model_folder.VOICE):
        raise ModelError(f"{folder} holds no voice model; `edgedrowsy voice train` makes one")
    model = model_folder.load(folder, model_folder.VOICE)
    try:
        kind = SYSTEMS.get(model.settings["system"])
        if kind is None or model.settings["features_version"] > VERSION:
            raise ModelError(f"{folder} is from a later release; upgrade edgedrowsy to read it")
        if unknown := options.keys() - kind().get_params():
            raise ValueError(f"the {kind.name} system takes no {min(unknown)}")
        return kind.restored(folder, model, options)
    except (KeyError, TypeError):
        raise ModelError(f"{folder} is damaged: its voice.json is incomplete") from None
