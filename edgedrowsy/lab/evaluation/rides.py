"""Real footage: blinks, awake speakers, and real closures in a shaking, dark vehicle."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgedrowsy import Alert, AlertSettings, Monitor, open_video
from edgedrowsy.lab.data import footage
from edgedrowsy.lab.data.ride import Ride
from edgedrowsy.lab.evaluation import Figure, clips
from edgedrowsy.lab.evaluation.events import f1, match_blinks, onsets
from edgedrowsy.state import TIMESCALES_S

RIDES = {
    "as filmed": Ride(),
    **{f"4 px of shake at {hz} Hz": Ride(4, hz) for hz in (5, 10, 15)},
    "a slow nod": Ride(nod=0.06, nod_hz=0.25),
    "darkened to a quarter": Ride(light=0.25, noise=2),
    "all at once": Ride(4, 8, 0.06, 0.25, light=0.25, noise=2),
}
_LEAST_S = 1.3
_LEAST_TALK_S = 10.5  # There are no probabilities before 10 s.
_ASLEEP = "eyes_shut", 4.4, 8.85  # A clip, and when its eyes are shut.


def closures(data: Path) -> list[tuple[Path, float, float]]:
    """All that there are, of either split: none is trained on."""
    labelled = [
        (clip.path, start, end)
        for split in ("train", "test")
        for clip in footage.clips(data, split)
        for kind, start, end in clip.episodes
        if kind == "shut" and end - start >= _LEAST_S
    ]
    name, start, end = _ASLEEP
    return labelled + [(path, start, end) for path in (data / "clips").glob(f"{name}.*")]


def lateness_s(model: str, closure: tuple[Path, float, float], ride: Ride) -> list[float]:
    """How long after it was due each alert came; infinite if never."""
    (path, start, end), settings = closure, AlertSettings()
    with Monitor(model=model) as monitor, open_video(path) as video:
        states = [monitor.update(ride.film(i, t), t) for i, t in video if i is not None]
    limits_s = {Alert.MICROSLEEP: settings.microsleep_s, Alert.SLEEP: settings.sleep_s}
    return [
        min((t for t in onsets(states, alert) if t > start), default=np.inf) - start - limit_s
        for alert, limit_s in limits_s.items()
        if end - start >= limit_s + _LEAST_S - settings.microsleep_s
    ]


def awake_speakers(data: Path, model: str, split: str) -> Iterator[Figure]:
    levels, alerts = [], []
    for clip in footage.clips(data, split):
        if clip.path.parent.name == "talking" and clip.seconds > _LEAST_TALK_S:
            states = clips.play(clip.path, model)
            levels.append(any(state.level == len(TIMESCALES_S) for state in states))
            alerts.append(bool(onsets(states, Alert.DROWSY)))
    yield Figure("Awake speakers who reach level 4", sum(levels), "", len(levels))
    yield Figure("Awake speakers who raise drowsy", sum(alerts), "", len(alerts))


def evaluate_footage(data: Path, model: str, split: str) -> Iterator[Figure]:
    matches = [
        match_blinks(clips.play(clip.path, model), marked)
        for clip in footage.clips(data, split)
        if (marked := [(start, end) for kind, start, end in clip.episodes if kind == "blink"])
    ]
    yield Figure("Blink F1", f1(matches), "", sum(match.marked for match in matches))
    yield from awake_speakers(data, model, split)
    for name, ride in RIDES.items():
        if late := [s for closure in closures(data) for s in lateness_s(model, closure, ride)]:
            yield Figure(
                f"Closure alerts, {name}: furthest from due", max(late, key=abs), "s", len(late)
            )
