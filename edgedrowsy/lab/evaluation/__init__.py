"""Measures the product through its public API. Needs the `train` and `voice` extras."""

from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""
    samples: int | None = None
