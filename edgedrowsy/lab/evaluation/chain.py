"""The whole chain: rendered faces act out recorded eyelids, and must score as the eyelids do."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgedrowsy import Alert, Monitor, State
from edgedrowsy.driver.thresholds import OPEN_SHARE, WIDEST_RELATIVE
from edgedrowsy.drowsiness.clock import TICKS_PER_S
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.evaluation import Figure
from edgedrowsy.lab.evaluation.events import onsets
from edgedrowsy.lab.evaluation.traces import play_trace
from edgedrowsy.lab.rendering import stills
from edgedrowsy.lab.rendering.model import Look
from edgedrowsy.lab.rendering.renderer import PIXELS, Person, Renderer
from edgedrowsy.lab.training.replay import Trace
from edgedrowsy.state import TIMESCALES_S

_OPENINGS = np.linspace(0, WIDEST_RELATIVE, 53)  # Each is drawn once, and picked for many frames.
_NOISE, _NOISE_FRAMES = 1.5, 101
_VALIDATION_EVERY = 7  # Recordings.


def act(
    renderer: Renderer, person: Person, backdrop: np.ndarray, lids: np.ndarray, dice: random.Random
) -> Iterator[np.ndarray]:
    """A still head whose lids follow the more open eye of `lids`, under sensor noise."""
    yaw, pitch = dice.uniform(-15, 15), dice.uniform(-8, 8)
    looks = (Look(yaw, pitch, yaw, pitch, closed=1 - opening) for opening in _OPENINGS)
    pictures = [renderer.draw(person, look, backdrop).image for look in looks]
    rng = np.random.default_rng(dice.getrandbits(32))
    noises = rng.normal(0, _NOISE, (_NOISE_FRAMES, PIXELS, PIXELS)).round().astype(np.int16)
    openings = lids.max(axis=1) / np.quantile(lids.max(axis=1), OPEN_SHARE)
    for index in np.interp(openings, _OPENINGS, np.arange(len(_OPENINGS))).round().astype(int):
        yield (pictures[index] + dice.choice(noises)).clip(0, 255).astype(np.uint8)


def both_ways(data: Path, model: str, split: str) -> Iterator[tuple[list[State], list[State]]]:
    """Each recording's states from pixels, and from its eyelids. Each has a face of its own."""
    renderer, dice, monitor = Renderer(data), random.Random(split), Monitor(model=model)
    recordings = pvt.load_recordings(data)[:: 1 if split == "test" else _VALIDATION_EVERY]
    for recording, actor in zip(
        recordings, stills.people(renderer, data, split, dice), strict=False
    ):
        monitor.reset()
        images = act(renderer, *actor, recording.held_eyelids(), dice)
        seen = [monitor.update(image, i / TICKS_PER_S) for i, image in enumerate(images)]
        yield seen, play_trace(monitor, Trace.steady(recording.eyelids))


def evaluate_chain(data: Path, model: str, split: str) -> Iterator[Figure]:
    differences, agreements, unknown = [], [], (np.nan,) * len(TIMESCALES_S)
    for plays in both_ways(data, model, split):
        seen, told = (np.array([s.probabilities or unknown for s in states]) for states in plays)
        differences.append((seen - told)[np.isfinite(told[:, 0])])
        agreements.append(len({bool(onsets(states, Alert.DROWSY)) for states in plays}) == 1)
    difference, n = np.concatenate(differences), len(differences)
    for seconds, column in zip(TIMESCALES_S, difference.T, strict=True):
        name = f"{seconds} s probability, from pixels less from the trace"
        yield Figure(f"{name}: mean size", float(np.nanmean(np.abs(column))), "", n)
        yield Figure(f"{name}: mean", float(np.nanmean(column)), "", n)
    yield Figure("Time with no answer from pixels", 100 * np.isnan(difference).mean(), "%", n)
    yield Figure("Recordings that raise drowsy both ways or neither", sum(agreements), "", n)
