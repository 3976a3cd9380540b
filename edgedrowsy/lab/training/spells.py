"""Examples for the eye state net, as a model's own image nets see them.

Real films of sleepers are too scarce to train on. So how eyes look comes from photos that the eye
net was not trained on, and how faces move comes from films, whatever their eyes are doing.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np

from edgedrowsy import open_video
from edgedrowsy.camera.frames import Frame
from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.eye_state import Spell
from edgedrowsy.face.stir import StirWatch
from edgedrowsy.lab.data import footage, photos
from edgedrowsy.lab.data.ride import Ride
from edgedrowsy.lab.rendering import stills
from edgedrowsy.lab.rendering.model import Look
from edgedrowsy.lab.rendering.renderer import Renderer
from edgedrowsy.lab.training import puppets
from edgedrowsy.records import Measurement
from edgedrowsy.runtime.backends.cpu import CpuBackend
from edgedrowsy.seeing import View, Vision

Film = Iterable[tuple[np.ndarray, float]]
Examples = dict[str, list[list[float]]]

_SPELL_S = 1.9
_LOW = "lowered", "narrowed", "shut"
_RATES = 5, 7.5, 10, 10, 10
_FOLDERS = {"talking": "talking", "blinks": "still"}  # What the people in each are doing.
_PUPPETS = 600
_RENDERED_FILMS, _RENDERED_STILLS, _RIDES = 180, 1000, 6


class Observer:
    def __init__(self, data: Path, model: Path, seed: int) -> None:
        self._data, self._seed, self._dice = data, seed, random.Random(seed)
        self._vision = Vision(model, CpuBackend(), 1, "default")

    def _watch(self, film: Film) -> Iterator[Measurement]:
        """As closely as if the lids were low throughout. A film has up to 11 frames a second."""
        view, watch = View(None), StirWatch()
        for image, time in film:
            view.seat.advance(time, None, False)
            if view.track is not None:
                view.track.looked_at = -math.inf
            self._vision.see([(view, frame := Frame(image), time)])
            if view.track is not None and view.track.looks is not None:
                view.stir = watch.measure(frame, view.track, time)
                yield view.measure(frame, time, None)

    def _ridden(self, film: Film, ride: Ride | None = None) -> Film:
        ride = ride or Ride.any(self._dice)
        return ((ride.film(image, time), time) for image, time in film)

    def _times(self, seconds: float) -> list[float]:
        return np.arange(0, seconds, 1 / self._dice.choice(_RATES)).tolist()

    def _photos(self) -> Iterator[tuple[np.ndarray, str]]:
        """Each with what its eyes are called."""
        for name in photos.set_names(self._data):
            if name != photos.RENDERED:
                table = photos.face_table(self._data, "validation", name)
                for face in photos.load_faces(self._data, table, name):
                    states = ("shut",) if (face.gaps == 0).all() else face.states
                    if face.mouth > th.MOUTH_WIDE:
                        yield self._framed(face), "yawning"
                    elif len(states) == 1:
                        yield self._framed(face), states[0]

    def _framed(self, face: photos.FacePhoto) -> np.ndarray:
        scale = self._dice.uniform(75, 190) / face.height
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        image = cv2.resize(face.image, None, fx=scale, fy=scale, interpolation=method)
        return cv2.getRectSubPix(
            image, (round(1.6 * scale * face.height),) * 2, scale * face.centre
        )

    def looks(self) -> Examples:
        """By eye state, for eyes whose lids count as down."""
        rendered = stills.faces(self._data, _RENDERED_STILLS, self._seed + 1, "validation")
        shown = [(image, state, _RIDES) for image, state in self._photos() if state in _LOW]
        shown += [(image, str(row["eye_state"]), 1) for image, row in rendered]
        examples = defaultdict(list)
        for image, state, rides in shown:
            for number in range(rides):
                ride = None if number % 2 else Ride(noise=1.0, phase=number)
                spell, usual = Spell(), self._dice.uniform(3.5, 6.0)
                for seen in self._watch(self._ridden([(image, t) for t in (0, 0.1, 0.2)], ride)):
                    opening = max(distance or 0.0 for distance in seen.eyelids)
                    if opening < th.DROOP_OPENNESS * usual:
                        spell.add(seen, opening / usual, seen.time, 0.1)
                        examples[state.split()[-1]].append(spell.looks())
        return dict(examples)

    def movements(self) -> Examples:
        """By what the face is doing: still, talking or yawning."""
        examples = defaultdict(list)
        people = self._filmed() if (self._data / "footage").is_dir() else self._puppets()
        for kind, film in chain(people, self._rendered(), self._sagging()):
            spell, start = Spell(), 0.0
            for seen in self._watch(film):
                if seen.time - start > _SPELL_S:
                    spell, start = Spell(), seen.time
                spell.add(seen, 0.0, seen.time, 0.1)
                examples[kind].append(spell.movement())
        return dict(examples)

    def _filmed(self) -> Iterator[tuple[str, Film]]:
        for clip in footage.clips(self._data, "train"):
            if kind := _FOLDERS.get(clip.file.split("/")[0]):
                film = list(islice(self._sampled(clip.path), 120))
                yield kind, film
                for _ in range(1 if kind == "talking" else _RIDES):
                    yield kind, self._ridden(film[:40])

    def _puppets(self) -> Iterator[tuple[str, Film]]:
        """Without footage, photos and rendered heads talk or sit still in its place."""
        dice, renderer = self._dice, Renderer(self._data)
        crowd = stills.people(renderer, self._data, "validation", dice)
        for number, (image, _) in enumerate(islice(self._photos(), _PUPPETS)):
            talks, times = number % 2 == 0, self._times(_SPELL_S)
            if number % 6 == 0:
                (person, backdrop), looks = next(crowd), puppets.talk(times, dice)
                frames = [renderer.draw(person, look, backdrop).image for look in looks]
            else:
                frames = puppets.animate(image, times, talks, dice)
            ride = None if dice.random() < 0.5 else Ride(noise=dice.uniform(0, 2), phase=number)
            film = self._ridden(zip(frames, times, strict=True), ride)
            yield "talking" if talks else "still", puppets.compressed(film, dice)

    def _sampled(self, path: Path) -> Film:
        every_s, last = 0.93 / self._dice.choice(_RATES), -1.0
        with open_video(path) as video:
            for image, time in video:
                if image is not None and time - last >= every_s:
                    yield image, (last := time)

    def _sagging(self) -> Iterator[tuple[str, Film]]:
        for image, state in self._photos():
            if state in ("shut", "yawning"):
                kind = "still" if state == "shut" else state
                yield kind, self._ridden(self._jaw_sags(image))
                # An encoder may repeat a sleeper's picture, or leave it very little noise.
                calm = Ride(noise=self._dice.choice((0, 0.3, 1)))
                yield kind, self._ridden([(image, t) for t in self._times(1.3)], calm)

    def _jaw_sags(self, image: np.ndarray) -> Film:
        """All below the nose slides down, slowly."""
        rows, columns = np.indices(image.shape, np.float32)
        jaw = np.clip(12 * (rows / len(image) - 0.6), 0, 1) * len(image)
        pace = np.float32(max(self._dice.uniform(-0.02, 0.02), 0))
        for time in self._times(_SPELL_S):
            yield cv2.remap(image, columns, rows - pace * time * jaw, cv2.INTER_LINEAR), time

    def _rendered(self) -> Iterator[tuple[str, Film]]:
        renderer = Renderer(self._data)
        crowd = stills.people(renderer, self._data, "validation", self._dice)
        for number, (person, backdrop) in enumerate(islice(crowd, _RENDERED_FILMS)):
            yawns = number % 5 == 0
            film = [(renderer.draw(person, at, backdrop).image, t) for at, t in self._acted(yawns)]
            held = [(film[-1][0], time) for _, time in film]
            for shown, ride in (film, None), (held, Ride(noise=1.0) if yawns else None):
                yield "yawning" if yawns else "still", self._ridden(shown, ride)

    def _acted(self, yawns: bool) -> Iterator[tuple[Look, float]]:
        """A head that nods, lolls and is jolted, with a jaw that sags or yawns."""
        dice, between = self._dice, self._dice.uniform
        look = Look(dice.gauss(0, 18), dice.gauss(-3, 9), closed=1.0, squint=float(yawns))
        nod, loll, jolt = between(-16, 2), dice.gauss(0, 3), max(between(-2, 3), 0)
        jaw, sag = max(between(-0.2, 0.25), 0), max(between(-0.1, 0.2), 0)
        if yawns:
            jaw, sag = between(0.3, 0.8), between(0.3, 1)
        for time in self._times(_SPELL_S):
            yaw = look.yaw + loll * time + dice.gauss(0, 0.4 * jolt)
            pitch = look.pitch + nod * time + dice.gauss(0, jolt)
            dropped = min(jaw + sag * time, 1.0 if yawns else 0.33)
            yield (
                replace(look, yaw=yaw, pitch=pitch, gaze_yaw=yaw, gaze_pitch=pitch, jaw=dropped),
                time,
            )
