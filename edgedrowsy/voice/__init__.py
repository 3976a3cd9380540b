"""Three systems that learn a label, such as sleepiness, from speech. Needs the `voice` extra.

No sleepiness weights are shipped: train on your own labelled recordings.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgedrowsy.errors import AudioError, DataError, ModelError
from edgedrowsy.voice.recording import Recording

if TYPE_CHECKING:
    from edgedrowsy.voice.comparison import ChannelWarning, Difference, compare
    from edgedrowsy.voice.corpus import load_corpus
    from edgedrowsy.voice.measures import features, frame_features
    from edgedrowsy.voice.metrics import shuffle_labels
    from edgedrowsy.voice.models import (
        ArticulatoryNets,
        IVectors,
        QualitySystem,
        ReadingSystem,
        WaveformSystem,
        load_model,
    )

__all__ = [
    "ArticulatoryNets",
    "AudioError",
    "ChannelWarning",
    "DataError",
    "Difference",
    "IVectors",
    "ModelError",
    "QualitySystem",
    "ReadingSystem",
    "Recording",
    "WaveformSystem",
    "compare",
    "features",
    "frame_features",
    "load_corpus",
    "load_model",
    "shuffle_labels",
]
_MODULES = ("measures", "comparison", "corpus", "metrics", "models")


def __getattr__(name: str) -> Any:
    """Imports on first use: scikit-learn takes longer to load than a file takes to measure."""
    for module in _MODULES if name in __all__ else ():
        if hasattr(loaded := import_module(f"{__name__}.{module}"), name):
            return getattr(loaded, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
