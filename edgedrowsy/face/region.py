"""The part of the picture in which the driver's face can be."""

from collections.abc import Sequence

from edgedrowsy import checks

Region = tuple[float, float, float, float]

# The two overlap, since a camera that is aimed at the driver has them near the middle.
SIDES: dict[str, Region] = {"left": (0.0, 0.0, 0.6, 1.0), "right": (0.4, 0.0, 0.6, 1.0)}


def check_region(region: Sequence[float] | None, side: str | None = None) -> Region | None:
    if side is not None:
        if not isinstance(side, str) or side not in SIDES:
            raise ValueError(f"driver_side must be 'left' or 'right', not {side!r}")
        if region is not None:
            raise ValueError("give driver_side or driver_region, not both")
        return SIDES[side]
    if region is None:
        return None
    if isinstance(region, str) or not hasattr(region, "__len__") or len(region) != 4:
        raise ValueError(f"driver_region must be (x, y, w, h), not {region!r}")
    x, y, width, height = (checks.finite("driver_region", value) for value in region)
    if min(x, y) < 0 or min(width, height) <= 0 or max(x + width, y + height) > 1 + 1e-6:
        raise ValueError(f"driver_region must lie within 0 to 1 of the frame, not {region!r}")
    return x, y, width, height


def contains(region: Region, u: float, v: float) -> bool:
    """A face that is partly out of the frame counts as at its edge."""
    x, y, width, height = region
    u, v = min(max(u, 0.0), 1.0), min(max(v, 0.0), 1.0)
    return x <= u <= x + width + 1e-6 and y <= v <= y + height + 1e-6
