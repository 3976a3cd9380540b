"""Reads numbered pictures as a film. They go by a name such as `drive/frame_%05d.png`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from edgedrowsy.errors import VideoError
from edgedrowsy.io.reading import Reading
from edgedrowsy.io.video import NO_RATE, Video, VideoFrame, hide_secrets

_PICTURE = re.compile(
    r"(.*?)([0-9]+)([^0-9]*\.(?:png|jpe?g|bmp|tiff?|p[gpn]m|webp))", re.IGNORECASE
)
_NUMBER = re.compile(r"%0?\d*d")


def sequences(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """The files of one folder that form runs: by each run's name, and by their number."""
    runs: dict[str, dict[int, str]] = defaultdict(dict)
    for name in names:
        if name[0] != "." and (parts := _PICTURE.fullmatch(name)):
            runs[f"{parts[1]}%d{parts[3]}"][int(parts[2])] = name
    return {name: dict(sorted(run.items())) for name, run in runs.items() if len(run) > 1}


def pictures_of(path: Path) -> dict[int, Path]:
    """Those that a run's name stands for, or a folder with one run; else none."""
    if path.is_dir():
        runs = sequences(os.listdir(path))
        if len(runs) > 1:
            raise VideoError(
                f"{path} holds several runs of pictures; name one, as {path / min(runs)}"
            )
        folder, run = path, next(iter(runs.values()), {})
    elif _NUMBER.search(path.name) and not path.exists() and path.parent.is_dir():
        folder = path.parent
        run = sequences(os.listdir(folder)).get(_NUMBER.sub("%d", path.name), {})
    else:
        return {}
    return {number: folder / name for number, name in run.items()}


class NumberedPictures(Video):
    live = False

    def __init__(self, name: str, pictures: dict[int, Path], reading: Reading) -> None:
        self.name, self._pictures = hide_secrets(name), pictures
        if reading.fps is None:
            raise VideoError(f"cannot read {self.name}: {NO_RATE}")
        # A picture that is missing leaves a gap, though the numbers may rise by more than one.
        self._per_s = reading.fps * median_low(b - a for a, b in pairwise(pictures))
        self.duration_s = (max(pictures) - min(pictures)) / self._per_s + 1 / reading.fps
        self._frames = self._read()

    def __iter__(self) -> Iterator[VideoFrame]:
        return self._frames

    def _read(self) -> Iterator[VideoFrame]:
        from edgedrowsy.io.file_video import FileVideo

        first, read = min(self._pictures), 0
        for number, path in self._pictures.items():
            try:
                with FileVideo(str(path), Reading(fps=1), 1) as picture:
                    image = next(iter(picture)).image
            except VideoError:
                self.warning = f"{path.name} is damaged and was skipped"
                continue
            read += 1
            yield VideoFrame(image, (number - first) / self._per_s)
        if not read:
            raise VideoError(f"cannot read {self.name}: none of its pictures can be read")

    def close(self) -> None:
        self._pictures = {}
