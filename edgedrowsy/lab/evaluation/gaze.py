"""Gaze: against real labels, on real looks down, and on rendered drivers."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from edgedrowsy import Alert, Monitor
from edgedrowsy.camera.frames import Frame
from edgedrowsy.errors import ModelError
from edgedrowsy.eyes.eyelids import EyelidReader
from edgedrowsy.face.track import Track
from edgedrowsy.lab.data import footage
from edgedrowsy.lab.data.gaze import Strip, load_strips
from edgedrowsy.lab.evaluation import Figure, clips
from edgedrowsy.lab.evaluation.events import onsets
from edgedrowsy.lab.evaluation.photos import percent
from edgedrowsy.lab.labelling import mesh
from edgedrowsy.runtime import model_folder, netspec
from edgedrowsy.runtime.backends.onnx_runtime import OnnxRunner

_LOWER_DEG = 10.0
_DRIVERS, _RATE, _AHEAD_S, _AWAY_S, _AWAY_DEG = 60, 10, 3, 4, 35


def evaluate_gaze(data: Path, model: str, split: str) -> Iterator[Figure]:
    yield from strip_figures(data, model, split)
    if (data / "footage" / "episodes.csv").exists():
        yield from _looks_down(data, model, split)


def _errors(found: np.ndarray, strips: Sequence[Strip]) -> np.ndarray:
    """The angle between each (yaw, pitch) in radians and its strip's label, in degrees."""
    (yaw, pitch), (true_yaw, true_pitch) = found.T, np.array([strip.gaze for strip in strips]).T
    level = np.cos(pitch) * np.cos(true_pitch) * np.cos(yaw - true_yaw)
    return np.degrees(np.arccos(np.minimum(level + np.sin(pitch) * np.sin(true_pitch), 1)))


def strip_figures(data: Path, model: str, split: str) -> Iterator[Figure]:
    """A strip holds no whole face, so it goes straight to the eye net."""
    net = model_folder.load(model_folder.locate(model), "eyelids")
    if not set(net.settings.get("outputs", ())).issuperset(netspec.GAZE_OUTPUTS):
        raise ModelError(f"the model {model} has no gaze")
    reader = EyelidReader(OnnxRunner(net.graphs["eyelids"], 2), net.settings)
    strips = load_strips(data, split)
    errors = _errors(np.radians([_read(reader, strip) for strip in strips]), strips)
    yield Figure("Gaze error", float(errors.mean()), "degrees", len(strips))
    ahead = _errors(np.zeros((len(strips), 2)), strips)
    yield Figure("Always straight ahead: error", float(ahead.mean()), "degrees", len(strips))
    if (data / "mesh" / "gaze.npz").exists():
        peer = _errors(_mesh_gaze(data, strips), strips)
        for name, values in (
            ("MediaPipe's irises, fitted", peer),
            ("Ours on those strips", errors),
        ):
            ran = values[np.isfinite(peer)]
            yield Figure(f"{name}: error", float(ran.mean()), "degrees", len(ran))


def _read(reader: EyelidReader, strip: Strip) -> tuple[float, float]:
    """Eyes that are taken for hidden count as looking straight ahead."""
    x, y = strip.eyes.mean(axis=0)
    track = Track(x, y, netspec.SPANS_PER_HEIGHT * strip.span)
    track.span, track.roll = strip.span, strip.roll
    for eye, place in zip(track.eyes, strip.eyes.tolist(), strict=True):
        eye.x, eye.y = place
    reader.read([(Frame(strip.image), track)])
    return track.gaze or (0.0, 0.0)


def _mesh_gaze(data: Path, strips: Sequence[Strip]) -> np.ndarray:
    """A linear map from the mesh's irises, lids and pose, fitted on train; NaN where it fails."""
    points = mesh.load(data, "gaze")

    def features(strip: Strip) -> list[float]:
        face = mesh.Mesh(points[strip.file][0])
        found = face.agrees(strip.eyes, netspec.SPANS_PER_HEIGHT * strip.span)
        return [*face.iris, face.opening, face.yaw, face.pitch, 1.0 if found else math.nan]

    known = load_strips(data, "train")
    x, y = np.array([features(s) for s in known]), np.array([s.gaze for s in known])
    usable = np.isfinite(x).all(axis=1)
    return np.array([features(s) for s in strips]) @ np.linalg.lstsq(x[usable], y[usable])[0]


def _looks_down(data: Path, model: str, split: str) -> Iterator[Figure]:
    lower = []
    for clip in footage.clips(data, split):
        if spans := [(start, end) for kind, start, end in clip.episodes if kind == "down"]:
            states = clips.play(clip.path, model)
            times, pitches = np.reshape(
                [(s.time, s.gaze.pitch) for s in states if s.gaze], (-1, 2)
            ).T
            for start, end in spans:
                within = pitches[(times >= start) & (times <= end)]
                lower.append(within.size and np.median(pitches) - np.median(within) >= _LOWER_DEG)
    yield from percent(f"Looks down that read {_LOWER_DEG:g}° below the clip's median", lower)


def evaluate_glances(data: Path, model: str, split: str) -> Iterator[Figure]:
    """Rendered drivers keep their heads still, and look away. It checks the logic alone."""
    from edgedrowsy.lab.data.ride import Ride
    from edgedrowsy.lab.rendering import stills
    from edgedrowsy.lab.rendering.model import Look
    from edgedrowsy.lab.rendering.renderer import Renderer

    renderer, dice, monitor = Renderer(data), random.Random(split), Monitor(model=model)
    ways = {"down": (0, -_AWAY_DEG), "left": (-_AWAY_DEG, 0), "right": (_AWAY_DEG, 0)}
    warned: dict[str, list[bool]] = {way: [] for way in ways}
    closures = []
    for person, backdrop in islice(stills.people(renderer, data, split, dice), _DRIVERS):
        yaw, pitch = dice.uniform(-15, 15), dice.uniform(-8, 8)
        ahead = renderer.draw(person, Look(yaw, pitch, yaw, pitch), backdrop).image
        for way, (aside, up) in ways.items():
            away = renderer.draw(person, Look(yaw, pitch, yaw + aside, pitch + up), backdrop).image
            images = [ahead] * _AHEAD_S * _RATE + [away] * _AWAY_S * _RATE
            monitor.reset()
            states = [
                monitor.update(Ride(noise=1.5).film(image, i / _RATE), i / _RATE)
                for i, image in enumerate(images)
            ]
            warned[way].append(any(t > _AHEAD_S for t in onsets(states, Alert.DISTRACTED)))
            closures.append(bool(onsets(states, Alert.MICROSLEEP)))
    for way, outcomes in warned.items():
        yield from percent(
            f"Rendered, eyes {_AWAY_DEG}° {way} for {_AWAY_S} s: distracted", outcomes
        )
    yield from percent("Rendered, all of those: a closure alert", closures)
