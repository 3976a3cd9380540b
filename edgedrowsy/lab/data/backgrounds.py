"""Makes DATA/scenes from panoramas, photos of things, and heaps of their scraps."""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data import collage
from edgedrowsy.lab.data.photos import read_gray
from edgedrowsy.lab.data.tables import held_out

_VIEWS, _HEAPS = 22, 500
_PIXELS = 256


def _views(path: Path, dice: random.Random) -> Iterator[np.ndarray]:
    """Through a pinhole, each with an exposure of its own."""
    if (colours := cv2.imread(str(path), cv2.IMREAD_UNCHANGED)) is None:
        raise DataError(f"cannot read the panorama {path}")
    across, down = np.meshgrid(*[np.linspace(-1, 1, _PIXELS, dtype=np.float32)] * 2)
    for _ in range(_VIEWS):
        light = np.ascontiguousarray(colours[..., dice.randrange(3)])
        reach, tilt = dice.uniform(0.5, 1.3), dice.gauss(0, 0.35)
        ahead = math.cos(tilt) - math.sin(tilt) * reach * down
        below = math.sin(tilt) + math.cos(tilt) * reach * down
        x = (np.arctan2(reach * across, ahead) / math.tau + dice.random()) % 1
        y = np.arctan2(below, np.hypot(reach * across, ahead)) / math.pi + 0.5
        rows, columns = light.shape
        view = cv2.remap(light, x * columns, y * rows, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
        view = view.clip(0) / (np.median(view) * dice.uniform(1.5, 7) + 1e-6)
        yield (255 * (1 - np.exp(-view)) ** 0.55).astype(np.uint8)


def _heap(scenes: Sequence[np.ndarray], dice: random.Random) -> np.ndarray:
    """Shaded, rounded scraps of all sizes. Buildings hold few of the blobs that pass for faces."""
    heap = np.nan_to_num(collage.scene_view(scenes, _PIXELS, dice), nan=90)
    for radius in sorted((4 * 22 ** dice.random() ** 1.6 for _ in range(70)), reverse=True):
        side = round(3 * radius)
        left, top = dice.randrange(_PIXELS - 8), dice.randrange(_PIXELS - 8)
        under = heap[max(top - side // 2, 0) :, max(left - side // 2, 0) :][:side, :side]
        scrap = np.nan_to_num(collage.scene_view(scenes, side, dice), nan=90)
        axis = np.linspace(-1, 1, side, dtype=np.float32)
        shade = dice.gauss(0, 0.4) * axis + dice.gauss(0, 0.4) * axis[:, None]
        shade -= dice.random() * (axis**2 + axis[:, None] ** 2)
        scrap += dice.random() * (dice.uniform(0, 240) - scrap)
        scrap = (scrap * np.exp(shade))[: under.shape[0], : under.shape[1]]
        collage.cover(under, scrap, side / 2, side / 2, radius * dice.uniform(0.5, 1), dice)
    return cv2.GaussianBlur(heap, (0, 0), dice.uniform(0.5, 1.5)).clip(0, 255).astype(np.uint8)


def write(data: Path, seed: int) -> int:
    """From DATA/panoramas/*.hdr and DATA/backgrounds/*/. Returns how many there are."""
    dice = random.Random(seed)
    panoramas = {path.read_bytes(): path for path in sorted(data.glob("panoramas/*.hdr"))}
    if not panoramas:
        raise DataError(f"there are no .hdr panoramas in {data / 'panoramas'}")
    scenes = [(path.name, view) for path in panoramas.values() for view in _views(path, dice)]
    for path in sorted(data.glob("backgrounds/*/**/*.[jJ][pP][gG]")):
        scenes.append((path.name, read_gray(path)))
    spare = held_out(name for name, _ in scenes).tolist()
    seen = [image for (_, image), is_spare in zip(scenes, spare, strict=True) if not is_spare]
    images = [image for _, image in scenes] + [_heap(seen, dice) for _ in range(_HEAPS)]
    splits = ["validation" if is_spare else "train" for is_spare in spare] + ["train"] * _HEAPS
    (folder := data / "scenes").mkdir(exist_ok=True)
    files = [f"{number:05}.jpg" for number in range(len(images))]
    for file, image in zip(files, images, strict=True):
        (folder / file).write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
    pd.DataFrame({"file": files, "split": splits}).to_csv(folder / "scenes.csv", index=False)
    return len(images)
