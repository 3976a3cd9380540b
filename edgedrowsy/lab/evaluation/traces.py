"""Blinks, closures and false alerts, on other trackers' eyelid traces."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgedrowsy import Alert, Monitor, State
from edgedrowsy.eyes import UNITS_PER_ASPECT_RATIO
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.data.tables import read_table
from edgedrowsy.lab.evaluation import Figure
from edgedrowsy.lab.evaluation.events import f1, match_blinks, onsets
from edgedrowsy.lab.training.replay import Trace


def play_trace(monitor: Monitor, trace: Trace) -> list[State]:
    monitor.reset()
    return list(map(monitor.replay, trace.measurements()))


def from_aspect_ratios(ratios: np.ndarray, rate: float = 30) -> Trace:
    return Trace.steady(np.c_[ratios, ratios].astype(float) * UNITS_PER_ASPECT_RATIO, rate)


def evaluate_traces(data: Path, model: str, _split: str) -> Iterator[Figure]:
    """The traces have no split."""
    monitor = Monitor(model=model)
    if (data / "pvt").is_dir():
        yield from _vigilance_tasks(monitor, data)
    if files := sorted(data.glob("traces/eyeblink8/*.csv")):
        yield from _tagged_blinks(monitor, files)
    if (drives := data / "traces" / "simulator" / "drives.csv").exists():
        yield from _rested_drives(monitor, drives)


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
    table, drowsy = read_table(path, ("file",), ("kss_pre", "kss_post")), []
    files, raised = table["file"][table[["kss_pre", "kss_post"]].max(axis=1) <= 5], Counter[Alert]()
    for file in files:
        with np.load(path.parent / file) as drive:
            states = play_trace(monitor, from_aspect_ratios(drive["ear"], float(drive["fps"])))
        drowsy.append(np.mean([Alert.DROWSY in state.alerts for state in states]))
        raised.update(alert for state in states for alert in state.raised)
    name = "simulator, KSS 5 or less"
    yield Figure(f"{name}: time with drowsy on", 100 * np.mean(drowsy), "%", len(files))
    yield Figure(f"{name}: closure alerts", raised[Alert.MICROSLEEP], "", len(files))
    yield Figure(f"{name}: those that reach sleep", raised[Alert.SLEEP], "", len(files))
