"""Stores where the faces were at a trip's end, so that its next file is seen as if it ran on.

It holds places, counts and times. How anyone looks is left out, and is learnt again.
"""

import json
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from edgedrowsy.face.likeness import Gallery
from edgedrowsy.face.passengers import Passenger, Place
from edgedrowsy.face.track import Eye, Track
from edgedrowsy.files import write_atomically
from edgedrowsy.records import Gaze, Stir
from edgedrowsy.seeing import View

FORMAT_VERSION = 1
_TUPLES: dict[str, Callable[..., tuple]] = {
    "tuple": lambda *items: items,
    **{kind.__name__: kind for kind in (Place, Gaze, Stir)},
}
_BLANKS: dict[str, Callable[[], object]] = {  # For what a new view has none of.
    "Track": lambda: Track(0, 0, 1),
    "Eye": lambda: Eye(0, 0),
    "Passenger": lambda: Passenger(Place(0, 0, 1)),
}


def _fields(thing: object) -> list[str]:
    names = getattr(thing, "__slots__", None) or vars(thing)
    return [name for name in names if not isinstance(getattr(thing, name), Gallery)]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return None
    if isinstance(value, tuple | deque):
        return [type(value).__name__, list(map(_plain, value))]
    if value is None or isinstance(value, int | float):
        return value
    return [type(value).__name__, {name: _plain(getattr(value, name)) for name in _fields(value)}]


def _restore(plain: Any, blank: Any = None) -> Any:
    """Fills `blank` in place, so that what its parts share stays shared."""
    if not isinstance(plain, list):
        return plain
    kind, parts = plain
    if isinstance(blank, deque):
        blank.clear()
        blank.extend(map(_restore, parts))
    elif isinstance(parts, list):
        return _TUPLES[kind](*map(_restore, parts))
    else:
        blank = blank or _BLANKS[kind]()
        for name in _fields(blank):
            setattr(blank, name, _restore(parts[name], getattr(blank, name)))
    return blank


def save(path: Path, view: View, mark: str) -> None:
    stored = {"format_version": FORMAT_VERSION, "mark": mark, "view": _plain(view)}
    write_atomically(path, json.dumps(stored).encode() + b"\n")


def load(path: Path, blank: View, mark: str) -> View | None:
    """None unless it was saved with this `mark`, by code that remembers the same things."""
    try:
        stored = json.loads(path.read_bytes())
        fits = (stored["format_version"], stored["mark"]) == (FORMAT_VERSION, mark)
        return _restore(stored["view"], blank) if fits else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
