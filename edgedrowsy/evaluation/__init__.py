"""Measures a model folder through the public API. Needs the `train` extra."""

from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""
    samples: int | None = None
