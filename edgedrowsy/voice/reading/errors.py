"""Insertions and substitutions in a transcript, against the text that was to be read."""

from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from edgedrowsy.errors import DataError
from edgedrowsy.voice.reading.recogniser import Recogniser
from edgedrowsy.voice.recording import Recording
from edgedrowsy.voice.text import words

_EDITS = {"insert": "insertion", "replace": "substitution"}  # The paper leaves deletions out.


def count(unit: str, wanted: Sequence[str], heard: Sequence[str]) -> dict[str, float]:
    """Each kind of error as a count, and as a rate for each unit of the text."""
    edits = Counter(edit.tag for edit in Levenshtein.editops(wanted, heard))
    counts = {f"{unit}_{kind}": edits[tag] for tag, kind in _EDITS.items()}
    return {
        **{f"{name}s": float(number) for name, number in counts.items()},
        **{f"{name}_rate": number / len(wanted) for name, number in counts.items()},
    }


def reading_errors(recording: Recording, recognisers: Sequence[Recogniser]) -> dict[str, float]:
    """Eight numbers for each recogniser, named as in "whisper-tiny/word_insertion_rate"."""
    if not (wanted := words(recording.text or "")):
        raise DataError(f"the text of {recording.path} has no words")
    errors: dict[str, float] = {}
    for recogniser in recognisers:
        heard = words(recogniser.transcribe(recording.path))
        tokens = (recogniser.tokens(" ".join(text)) for text in (wanted, heard))
        own = count("word", wanted, heard) | count("token", *tokens)
        errors |= {f"{recogniser.short_name}/{name}": value for name, value in own.items()}
    return errors
