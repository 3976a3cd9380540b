"""False and missed alerts, on real video under bad light and on other trackers' eyelid traces."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgedrowsy import Alert, EventKind, Monitor, State
from edgedrowsy.evaluation import Figure, clips
from edgedrowsy.evaluation.events import f1, match_blinks, onsets
from edgedrowsy.training import pvt
from edgedrowsy.training.replay import Trace
from edgedrowsy.training.tables import read_table

_AWAKE = ("blinks_1", "blinks_2", "blinks_15fps", "rested", "three_people", "head_turn")
_UNITS_PER_ASPECT_RATIO = 16.8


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


def play_trace(monitor: Monitor, trace: Trace) -> list[State]:
    monitor.reset()
    return [monitor.update_eyelids(*frame) for frame in trace.frames()]


def from_aspect_ratios(ratios: np.ndarray, rate: float = 30) -> Trace:
    return Trace.steady(np.c_[ratios, ratios].astype(float) * _UNITS_PER_ASPECT_RATIO, rate)


def evaluate_alerts(data: Path, model: str, split: str) -> Iterator[Figure]:
    """The traces have no split: each split reports them."""
    paths = {p.stem: p for p in sorted((data / "clips").iterdir()) if clips.in_split(p.name, split)}
    yield from _awake_clips({name: paths[name] for name in _AWAKE if name in paths}, model)
    if "eyes_shut" in paths:
        for lighting, edit in lightings().items():
            states = clips.play(paths["eyes_shut"], model, edit)
            for alert in (Alert.MICROSLEEP, Alert.SLEEP):
                yield Figure(f"eyes_shut, {lighting}: {alert} at", _first(onsets(states, alert)), "s")
    if "cabin_yawn" in paths:
        states = clips.play(paths["cabin_yawn"], model)
        yawns = [s.time for s in states for event in s.events if event.kind is EventKind.YAWN]
        yield Figure("cabin_yawn: first yawn reported at", _first(yawns), "s")
    if "head_turn" in paths:
        states = clips.play(paths["head_turn"], model, slowdown=3)
        yield Figure("head_turn, 3x slower: distracted at", _first(onsets(states, Alert.DISTRACTED)), "s")
    monitor = Monitor(model=model)
    if (data / "pvt").is_dir():
        yield from _vigilance_tasks(monitor, data)
    if files := sorted(data.glob("traces/eyeblink8/*.csv")):
        yield from _tagged_blinks(monitor, files)
    if (drives := data / "traces" / "simulator" / "drives.csv").exists():
        yield from _rested_drives(monitor, drives)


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
            yield Figure(f"blinks clips, {lighting}: eyes seen, at least", 100 * seen, "%", len(calm))
            other = sum(len(onsets(states, Alert.DISTRACTED)) for states in calm)
            other += sum(e.kind is EventKind.YAWN for states in calm for s in states for e in s.events)
            yield Figure(f"blinks clips, {lighting}: yawns and distracted alerts", other, "", len(calm))


def _vigilance_tasks(monitor: Monitor, data: Path) -> Iterator[Figure]:
    counts: dict[bool, list[int]] = {True: [], False: []}
    for recording in pvt.load_recordings(data):
        states = play_trace(monitor, Trace.steady(recording.eyelids))
        counts[recording.test == pvt.RESTED_TEST].append(len(onsets(states, Alert.MICROSLEEP)))
    for rested, name in ((True, "rested"), (False, "sleep-deprived")):
        yield Figure(f"pvt, {name}: closure alerts", sum(counts[rested]), "", len(counts[rested]))


def _tagged_blinks(monitor: Monitor, files: list[Path]) -> Iterator[Figure]:
    matches, slept, false = [], [], 0
    for file in files:
        table = read_table(file, ("tag",), optional=("ear",))
        ratios = table["ear"].to_numpy()
        shut = np.full(4 * 30, np.nanmedian(ratios[table["tag"] == "close"]))
        states = play_trace(monitor, from_aspect_ratios(np.r_[ratios, shut]))
        edges = np.flatnonzero(np.diff(np.r_[0, table["tag"].isin(("half", "close")), 0]))
        matches.append(match_blinks(states[: len(ratios)], (edges.reshape(-1, 2) / 30).tolist()))
        slept.append(Alert.SLEEP in states[-1].alerts)
        false += len(onsets(states[: len(ratios)], Alert.MICROSLEEP))
    yield Figure("eyeblink8: blink F1", f1(matches), "", sum(match.marked for match in matches))
    yield Figure("eyeblink8: sleep raised by 4 s at the shut value", sum(slept), "", len(slept))
    yield Figure("eyeblink8: closure alerts in the recordings themselves", false, "", len(files))


def _rested_drives(monitor: Monitor, path: Path) -> Iterator[Figure]:
    table, drowsy, false = read_table(path, ("file",), ("kss_pre", "kss_post")), [], 0
    files = table["file"][table[["kss_pre", "kss_post"]].max(axis=1) <= 5]
    for file in files:
        with np.load(path.parent / file) as drive:
            states = play_trace(monitor, from_aspect_ratios(drive["ear"], float(drive["fps"])))
        drowsy.append(np.mean([Alert.DROWSY in state.alerts for state in states]))
        false += len(onsets(states, Alert.MICROSLEEP))
    yield Figure("simulator, KSS 5 or less: time with drowsy on", 100 * np.mean(drowsy), "%", len(files))
    yield Figure("simulator, KSS 5 or less: closure alerts", false, "", len(files))
