"""With `--pictures`: a picture and a short clip for each of a trip's gravest incidents."""

import shutil
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from edgedrowsy.analysis.incidents import Incident
from edgedrowsy.analysis.player import Piece
from edgedrowsy.analysis.results import PICTURES
from edgedrowsy.io.film import Film

MOST = 24
BEFORE_S, AFTER_S = 4.0, 6.0  # Around its first alert, so that its onset is seen.
_EVERY_S, _LONGEST_SIDE = 0.09, 480


class Stills:
    """Which incidents are the gravest is known only at the end, so it keeps all until then."""

    def __init__(self, folder: Path, rotation: int) -> None:
        self._folder, self._rotation = folder / PICTURES, rotation
        self._folder.mkdir()
        self._recent: deque[tuple[float, Image.Image]] = deque()
        self._films: list[
            tuple[Film, float, float]
        ] = []  # With the times at which they begin and end.
        self._names: dict[float, str] = {}

    def add(
        self, time: float, image: NDArray[np.uint8] | None, piece: Piece, is_alert: bool
    ) -> None:
        recent = self._recent
        while self._films and time > self._films[0][2]:
            self._films.pop(0)[0].close()
        if image is not None and (is_alert or not recent or time > recent[-1][0] + _EVERY_S):
            recent.append((time, self._small(image)))
            while recent[0][0] < time - BEFORE_S:
                recent.popleft()
            for film, start, _ in self._films:
                _film(film, *recent[-1], start)
        if is_alert:
            name = self._names[time] = f"{piece.digest[:8]}-{round(1000 * (time - piece.shift))}"
            if piece.stored:
                for path in (piece.stored.folder / PICTURES).glob(f"{name}.*"):
                    shutil.copy(path, self._folder)
            elif image is not None:
                self._begin(self._folder / name, time)

    def _small(self, image: NDArray[np.uint8]) -> Image.Image:
        picture = Image.fromarray(image).reduce(-(-max(image.shape) // _LONGEST_SIDE))
        picture = picture.rotate(-self._rotation, expand=True)
        return picture.crop((0, 0, picture.width // 2 * 2, picture.height // 2 * 2))

    def _begin(self, path: Path, time: float) -> None:
        newest = self._recent[-1][1]
        newest.save(path.with_suffix(".jpg"))
        film, start = Film(path.with_suffix(".mp4"), newest.size, "edgedrowsy"), self._recent[0][0]
        self._films.append((film, start, time + AFTER_S))
        for earlier in self._recent:
            _film(film, *earlier, start)

    def finish(self, incidents: Sequence[Incident]) -> dict[Incident, str]:
        """Returns the paths that are kept, without their endings."""
        for film, _, _ in self._films:
            film.close()
        named = (
            (i, self._names[i.first_alert_at]) for i in sorted(incidents, key=lambda i: i.gravity)
        )
        kept = dict([(i, n) for i, n in named if (self._folder / f"{n}.jpg").exists()][:MOST])
        for path in self._folder.iterdir():
            if path.stem not in kept.values():
                path.unlink()
        return {incident: f"{PICTURES}/{name}" for incident, name in kept.items()}


def _film(film: Film, time: float, picture: Image.Image, start: float) -> None:
    film.add(av.VideoFrame.from_ndarray(np.asarray(picture), "gray"), time - start)
