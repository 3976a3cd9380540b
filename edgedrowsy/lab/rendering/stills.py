"""Random looks, with the labels that they earn."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgedrowsy.lab.data import collage, photos
from edgedrowsy.lab.data.face_sets import Row
from edgedrowsy.lab.rendering.model import Look
from edgedrowsy.lab.rendering.renderer import PIXELS, Person, Renderer, wearable

_LOOKS_A_PERSON = 10


def people(
    renderer: Renderer, data: Path, split: str, dice: random.Random
) -> Iterator[tuple[Person, np.ndarray]]:
    """Without end, each with a backdrop. Their skins and backdrops are photos of `split`."""
    skins: list[photos.FacePhoto] = []
    for name in photos.set_names(data):
        if name != photos.RENDERED:
            table = photos.face_table(data, split, name).dropna(subset="mouth0_x")
            table = table[(table["glasses"] != 1) & (table["mesh_yaw"].abs() < 10)]
            skins += filter(wearable, photos.load_faces(data, table, name))
    crowd, scenes = collage.Crowd([skins], dice), photos.load_scenes(data, split)
    while True:
        backdrop = np.nan_to_num(collage.scene_view(scenes, PIXELS, dice), nan=90)
        yield renderer.person(crowd.draw(), dice), backdrop


def _look(dice: random.Random) -> Look:
    kind, between = dice.random(), dice.uniform
    yaw = max(min(dice.gauss(0, dice.choice((8, 20, 35))), 75), -75)
    pitch = between(-50, 25) if dice.random() < 0.45 else dice.gauss(-3, 9)
    aside = between(-45, 45) if dice.random() < 0.5 else dice.gauss(0, 10)
    up = between(-48, 22) if kind > 0.4 else dice.gauss(0, 7)
    up = max(up, -70 - pitch)
    look = Look(
        yaw,
        pitch,
        yaw + aside * math.cos(math.radians(1.3 * up)),
        pitch + up,
        closed=between(-0.15, 0.2),
        jaw=max(between(-0.6, 0.3), 0),
        brows=dice.gauss(0, 0.3),
    )
    if kind < 0.12:
        return replace(look, closed=1.0, jaw=max(between(-0.3, 0.45), 0))
    if kind < 0.26:
        return replace(look, closed=between(0.3, 0.9))
    if kind < 0.35:
        laugh = replace(look, squint=between(0.7, 1.4), closed=between(0, 0.7))
        if dice.random() < 0.6:
            return replace(laugh, smile=between(0.5, 1), jaw=between(0, 0.35))
        return replace(laugh, jaw=between(0.5, 1), brows=between(-1, 0.3))
    return look


def _state(look: Look) -> str:
    """All that the eyes may be called."""
    down = -math.degrees(math.asin(look.gaze_in_head[1]))
    if look.squint:
        return "narrowed"
    if look.closed > 0.25:
        return "shut" if look.closed > 0.6 else "open shut"
    return "lowered" if down > 25 else "open lowered" if down > 12 or look.pitch < -20 else "open"


def faces(
    data: Path, count: int, seed: int, split: str = "train"
) -> Iterator[tuple[np.ndarray, Row]]:
    renderer, dice = Renderer(data), random.Random(seed)
    crowd = people(renderer, data, split, dice)
    for number in range(math.ceil(count / _LOOKS_A_PERSON)):
        person, backdrop = next(crowd)
        for _ in range(min(_LOOKS_A_PERSON, count - number * _LOOKS_A_PERSON)):
            look = _look(dice)
            picture = renderer.draw(person, look, backdrop)
            row = Row(f"rendered/{seed}/{number}", picture.box, picture.eyes)
            row.update(head_yaw=look.yaw, head_pitch=look.pitch, eye_state=_state(look))
            row.update(mesh_mouth_gap=picture.mouth_gap, gap0=picture.gaps[0], gap1=picture.gaps[1])
            if look.closed < 0.75:
                row.update(gaze_yaw=look.gaze_yaw, gaze_pitch=look.gaze_pitch)
            yield picture.image, row
