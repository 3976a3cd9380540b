"""Checks of the numbers that callers pass."""

import math
from numbers import Real
from typing import Any


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def number(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if not is_number(value):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large") from None


def finite(name: str, value: object) -> float:
    if not math.isfinite(result := number(name, value)):
        raise ValueError(f"{name} must be finite, not {result}")
    return result


def optional(name: str, value: object) -> float | None:
    """None for None and NaN, which both mean "not known"."""
    if value is None or math.isnan(result := number(name, value)):
        return None
    return finite(name, result)
