"""People as plain numbers, and stand-ins for the three image nets that read those numbers.

All else is the product's own: the searches, the seat, the looks, the freeze watch and the judging.
"""

import math
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from edgedrowsy.camera.frames import Frame
from edgedrowsy.face.track import Track
from edgedrowsy.records import Gaze
from edgedrowsy.runtime.netspec import EYE_LOOKS

WIDTH, HEIGHT = 640, 360
_PIXELS = np.zeros((HEIGHT, WIDTH), np.uint8)


@dataclass(eq=False)
class Person:
    x: float
    y: float
    height: float
    portrait: np.ndarray = field(repr=False)
    eyelids: tuple = (4.5, 4.5)
    yaw: float = 0.0
    pitch: float = 0.0
    glance: tuple = (0.0, 0.0)  # The eyes' turn within the head.
    low_look: str = "shut"  # What the eye net takes low lids for.


class Scene(Frame):
    """One frame. Later people are in front."""

    __slots__ = ("people", "serial")

    def __init__(self, people, serial):
        super().__init__(_PIXELS)
        self.serial = serial
        self.people = [
            person
            for index, person in enumerate(people)
            if not any(_near(person, front, 0.55) for front in people[index + 1 :])
        ]

    def at(self, track, reach):
        return next((p for p in reversed(self.people) if _near(track, p, reach)), None)

    def digest(self, rows):
        return self.serial

    def thumbnail(self, pixels, x, y, side, roll):
        nearest = min(self.people, key=lambda p: math.hypot(p.x - x, p.y - y))
        return nearest.portrait[:pixels, :pixels]


def _near(one, other, reach):
    return math.hypot(one.x - other.x, one.y - other.y) < reach * other.height


def _fit(track, person):
    track.x, track.y, track.height, track.score = person.x, person.y, person.height, 6.0
    track.yaw, track.pitch = math.radians(person.yaw), math.radians(person.pitch)
    track.span = person.height / 2.9
    for eye, side in zip(track.eyes, (-0.5, 0.5), strict=True):
        eye.x, eye.y = person.x + side * track.span, person.y - 0.1 * person.height
    return track


def _describe(person):
    seen = [distance for distance in person.eyelids if distance is not None]
    if not seen:
        return None, None
    low = sum(distance < 2.4 for distance in seen) / len(seen)
    chances = {"open": 1 - low, person.low_look: low}
    # As with the real net, lids that are low read as a look down, whatever the reason.
    gaze = Gaze(
        person.yaw + person.glance[0], person.pitch + person.glance[1] - 35 * (max(seen) < 1)
    )
    return gaze, tuple(chances.get(look, 0.0) for look in EYE_LOOKS)


class Nets:
    """In one, the backend, the finder, the tracker and the eye net."""

    scope = nullcontext()

    net_s = 0.0

    def frame(self, scene, _layout):
        return scene

    def glance(self, scenes, _rows):
        return [scene.serial for scene in scenes]

    def search(self, scene, wanted, turn=None):
        people = (p for p in scene.people if turn is None or 3 * p.x // WIDTH == turn % 3)
        tracks = (_fit(Track(p.x, p.y, p.height), p) for p in people)
        return sorted(filter(wanted, tracks), key=lambda track: -track.height)

    def follow(self, faces):
        """Like the real tracker, it slides onto whoever has come in front."""
        for scene, track in faces:
            person, track.score = scene.at(track, 0.7), -5.0
            if person:
                _fit(track, person)

    def read(self, faces):
        found = []
        for scene, track in faces:
            person = scene.at(track, 0.1)
            track.eyes[0].distance, track.eyes[1].distance = (
                person.eyelids if person else [None] * 2
            )
            track.gaze, track.looks = _describe(person) if person else (None, None)
            found.append(person is not None and not track.fresh)
        return found


def replace_nets(monitor):
    nets, vision = Nets(), monitor._nets.vision
    vision._backend = vision._finder = vision._tracker = vision._eyelids = nets
    monitor._nets = monitor._nets._replace(backend=nets)
