"""False and missed alerts, on real video under bad light."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgedrowsy import Alert, EventKind
from edgedrowsy.io.finding import VIDEOS
from edgedrowsy.lab.evaluation import Figure, clips
from edgedrowsy.lab.evaluation.events import onsets

_ASLEEP = "eyes_shut"  # Nobody sleeps in any other clip.


def lightings() -> dict[str, clips.Edit]:
    rng = np.random.default_rng(0)

    def darken(image: np.ndarray) -> np.ndarray:
        noise = 4 * rng.standard_normal(image.shape, np.float32)
        return np.clip(image * np.float32(0.25) + noise, 0, 255).round().astype(np.uint8)

    return {
        "as filmed": np.asarray,
        "dark and noisy": darken,
        "overexposed": lambda image: 2 * np.minimum(image, 127),
    }


def evaluate_alerts(data: Path, model: str, split: str) -> Iterator[Figure]:
    videos = (p for p in sorted((data / "clips").iterdir()) if p.suffix.lower() in VIDEOS)
    paths = {p.stem: p for p in videos if clips.in_split(p.name, split)}
    yield from _awake_clips({name: path for name, path in paths.items() if name != _ASLEEP}, model)
    if _ASLEEP in paths:
        for lighting, edit in lightings().items():
            states = clips.play(paths[_ASLEEP], model, edit)
            for alert in (Alert.MICROSLEEP, Alert.SLEEP):
                yield Figure(
                    f"eyes_shut, {lighting}: {alert} at", _first(onsets(states, alert)), "s"
                )
    if "cabin_yawn" in paths:
        states = clips.play(paths["cabin_yawn"], model)
        yawns = [s.time for s in states for event in s.events if event.kind is EventKind.YAWN]
        yield Figure("cabin_yawn: first yawn reported at", _first(yawns), "s")
    if "head_turn" in paths:
        states = clips.play(paths["head_turn"], model, slowdown=3)
        yield Figure(
            "head_turn, 3x slower: distracted at", _first(onsets(states, Alert.DISTRACTED)), "s"
        )


def _first(times: list[float]) -> float:
    return min(times, default=np.nan)


def _awake_clips(paths: dict[str, Path], model: str) -> Iterator[Figure]:
    for lighting, edit in lightings().items():
        plays = {name: clips.play(path, model, edit) for name, path in paths.items()}
        false = sum(len(onsets(states, Alert.MICROSLEEP)) for states in plays.values())
        yield Figure(f"Awake clips, {lighting}: closure alerts", false, "", len(plays))
        drowsy = sum(len(onsets(states, Alert.DROWSY)) for states in plays.values())
        yield Figure(f"Awake clips, {lighting}: drowsy alerts", drowsy, "", len(plays))
        if calm := [states for name, states in plays.items() if name.startswith("blinks")]:
            seen = min(np.mean([s.openness is not None for s in states]) for states in calm)
            yield Figure(
                f"blinks clips, {lighting}: eyes seen, at least", 100 * seen, "%", len(calm)
            )
            other = sum(len(onsets(states, Alert.DISTRACTED)) for states in calm)
            other += sum(
                e.kind is EventKind.YAWN for states in calm for s in states for e in s.events
            )
            yield Figure(
                f"blinks clips, {lighting}: yawns and distracted alerts", other, "", len(calm)
            )
