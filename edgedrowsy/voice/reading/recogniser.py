"""Transcribes recordings with a Hugging Face model."""

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from edgedrowsy.errors import ModelError
from edgedrowsy.voice import audio
from edgedrowsy.voice.audio import VERSION, Floats
from edgedrowsy.voice.cache import Store, cached

DEFAULT = "facebook/wav2vec2-base-960h"
_LONGEST_S, _SEARCH_S, _GAP_S = 28, 8, 0.2  # Whisper hears 30 s at most.
_TOKENS_PER_S = 10  # Above any speech; it ends a decoder that is stuck in a loop.


def pieces(blocks: Iterable[Floats], rate: int) -> Iterator[Floats]:
    """Cuts long speech where it is quietest, so that no word is split."""
    rest, gap = np.zeros(0, np.float32), int(_GAP_S * rate)
    for block in blocks:
        rest = np.concatenate([rest, block])
        while len(rest) > (_LONGEST_S + 1) * rate:
            start = (_LONGEST_S - _SEARCH_S) * rate
            energy = np.cumsum(np.square(rest[start : _LONGEST_S * rate], dtype=float))
            cut = start + int(np.argmin(energy[gap:] - energy[:-gap])) + gap // 2
            yield rest[:cut]
            rest = rest[cut:]
    yield rest


@functools.lru_cache(maxsize=4)
def _load(name: str) -> Any:
    """Given a name, transformers asks the hub for news each time; given a folder, it does not."""
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):  # Not downloaded yet, or only in part.
        return _pipeline(snapshot_download(name, local_files_only=True))
    return _pipeline(name)


def _pipeline(name: str) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline(
            "automatic-speech-recognition",
            name,
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},  # The other weight files are pickles.
        )
    except Exception as error:  # The hub's and the loaders' errors share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"cannot load the recogniser {name}: {reason}") from None


class Recogniser:
    def __init__(
        self, name: str, language: str | None = None, cache: Store = None, version: int = VERSION
    ) -> None:
        """`name` is on the hub or a folder. A multilingual model guesses a `language` of None."""
        if Path(name).is_dir():  # From another working directory it would be sought on the hub.
            name = os.path.abspath(name)
        self.name, self._language, self._cache, self._version = name, language, cache, version
        self.short_name = Path(name).name
        weights = sorted(Path(name).glob("*.safetensors"))  # A folder can be trained further.
        changed = [file.stat().st_mtime_ns for file in weights]
        self._recipe = f"transcript {version} {name} {language} {changed}"

    def tokens(self, text: str) -> list[str]:
        """The model's own units: characters, or parts of words."""
        return _load(self.name).tokenizer.tokenize(text)

    def transcribe(self, path: Path) -> str:
        def compute() -> dict[str, str]:
            rate = _load(self.name).feature_extractor.sampling_rate
            blocks = audio.stream(path, version=self._version, rate=rate)
            return {"text": " ".join(self._hear(piece, rate) for piece in pieces(blocks, rate))}

        return str(cached(self._cache, path, self._recipe, compute)["text"])

    def _hear(self, samples: Floats, rate: int) -> str:
        recognise = _load(self.name)
        options: dict[str, Any] = {}
        if recognise.model.can_generate():
            most = 16 + _TOKENS_PER_S * len(samples) // rate
            options = {"max_new_tokens": most, "num_beams": 1}
            if getattr(recognise.model.generation_config, "is_multilingual", False):
                options |= {"task": "transcribe", "language": self._language}
        sound = {"raw": samples, "sampling_rate": rate}
        return recognise(sound, generate_kwargs=options)["text"].strip()


def open_recognisers(
    names: Sequence[str], language: str | None, cache: Store, version: int = VERSION
) -> list[Recogniser]:
    """None is loaded until it is needed."""
    names = [names] if isinstance(names, str) else names
    recognisers = [Recogniser(str(name), language, cache, version) for name in names]
    if len({r.short_name for r in recognisers}) < max(len(recognisers), 1):
        raise ValueError("give one or more recognisers, whose names end differently")
    return recognisers
