"""Looks for faces in a whole frame: the finder net proposes, and the tracker verifies."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.face.tracker import Tracker, holds_face
from edgedrowsy.runtime.backends import Runner
from edgedrowsy.runtime.netspec import FINDER_HEIGHT, FINDER_PIXELS, FINDER_STRIDE, MOST_CANDIDATES

_PROPOSE_SCORE = -1.0  # The finder's logit.
_ACCEPT_SCORE = 4.0  # That plus the tracker's: the two nets are fooled by different things.
_SAME_SIZE = 1.7  # Head and shoulders taken for a face must not hide the real one within them.
_SMALLEST_SHARE = 0.11  # Of the frame's shorter side.

# The frame's shorter side in tile pixels. The first finds faces of 12 to 45% of it; the second, 30
# to 115%.
_LEVELS = (128, 52)
_TILE_OVERLAP = 20
_Tile = tuple[float, float, float]


@lru_cache(maxsize=64)
def _tiles(width: int, height: int) -> list[_Tile]:
    """The left, top and side of squares that cover the frame at each level."""

    def starts(length: int, side: float) -> list[float]:
        step = side * (1 - _TILE_OVERLAP / FINDER_PIXELS)
        count = max(math.ceil((length - side) / step - 1e-6), 0) + 1
        return np.linspace(0, max(length - side, 0), count).tolist()

    sides = [min(width, height) * FINDER_PIXELS / level for level in _LEVELS]
    return [
        (x, y, side) for side in sides for x in starts(width, side) for y in starts(height, side)
    ]


class Finder:
    def __init__(self, net: Runner, tracker: Tracker) -> None:
        self._net, self._tracker = net, tracker

    def search(
        self, frame: Frame, wanted: Callable[[Track], bool], turn: int | None = None
    ) -> list[Track]:
        """The faces in the frame, largest first, of those whose rough place is `wanted`.

        With a `turn`, only one tile is searched: a different one each turn.
        """
        tiles = _tiles(frame.width, frame.height)
        proposals = self._propose(frame, tiles if turn is None else [tiles[turn % len(tiles)]])
        candidates = _distinct(filter(wanted, proposals), _SAME_SIZE)
        if candidates:
            self._tracker.follow([(frame, track) for track in candidates])
        smallest = _SMALLEST_SHARE * min(frame.width, frame.height)
        faces = [
            track
            for track in candidates
            if holds_face(frame, track, 0.0, margin=0.05)
            and track.height > smallest
            and track.score + proposals[track] > _ACCEPT_SCORE
        ]
        faces = _distinct(sorted(faces, key=lambda track: -track.score))
        return sorted(filter(wanted, faces), key=lambda track: -track.height)

    def _propose(self, frame: Frame, tiles: list[_Tile]) -> dict[Track, float]:
        """Rough faces and their logits, likeliest first."""
        found = []
        for left, top, side in tiles:
            frame.crop(self._net.input, 0, left + side / 2, top + side / 2, side, 0.0)
            grid, scale = self._net.run(1)[0], side / FINDER_PIXELS
            rows, columns = np.nonzero(grid[0] > _PROPOSE_SCORE)
            cells = zip(
                rows.tolist(), columns.tolist(), grid[:, rows, columns].T.tolist(), strict=True
            )
            for row, column, (score, dx, dy, log_height) in cells:
                x = left + (column + 0.5 + dx) * FINDER_STRIDE * scale
                y = top + (row + 0.5 + dy) * FINDER_STRIDE * scale
                found.append((score, x, y, FINDER_HEIGHT * math.exp(min(log_height, 2)) * scale))
        return {Track(*place): score for score, *place in sorted(found, reverse=True)}


def _distinct(tracks: Iterable[Track], same_size: float = math.inf) -> list[Track]:
    """The first of each group that overlaps, with heights within a ratio of `same_size`."""
    kept: list[Track] = []
    for track in tracks:
        if len(kept) == MOST_CANDIDATES:
            break
        alike = (k for k in kept if 1 / same_size < k.height / track.height < same_size)
        if not any(map(track.overlaps, alike)):
            kept.append(track)
    return kept
