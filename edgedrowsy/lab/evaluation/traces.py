"""Blinks, closures, `drowsy` and false alerts, on other trackers' eyelid traces."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edgedrowsy import Alert, Monitor, State
from edgedrowsy.analysis.scoring import Drive
from edgedrowsy.analysis.validation import MAY_WARN, Validation
from edgedrowsy.eyes import UNITS_PER_ASPECT_RATIO
from edgedrowsy.io.labels import Rating
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.data.tables import read_table
from edgedrowsy.lab.evaluation import Figure
from edgedrowsy.lab.evaluation.events import f1, match_blinks, onsets
from edgedrowsy.lab.training.replay import Trace

_AWAKE_KSS = 5


def play_trace(monitor: Monitor, trace: Trace) -> list[State]:
    monitor.reset()
    return list(map(monitor.replay, trace.measurements()))


def from_aspect_ratios(ratios: np.ndarray, rate: float = 30) -> Trace:
    return Trace.steady(np.c_[ratios, ratios].astype(float) * UNITS_PER_ASPECT_RATIO, rate)


def evaluate_traces(data: Path, model: str, split: str) -> Iterator[Figure]:
    """Only the simulator drives have a split. `test` adds the test drives to the others."""
    monitor = Monitor(model=model)
    if (data / "pvt").is_dir():
        yield from _vigilance_tasks(monitor, data)
    if files := sorted(data.glob("traces/eyeblink8/*.csv")):
        yield from _tagged_blinks(monitor, files)
    if (drives := data / "traces" / "simulator" / "drives.csv").exists():
        yield from _simulator_drives(monitor, drives, split)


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


def _simulator_drives(monitor: Monitor, path: Path, split: str) -> Iterator[Figure]:
    table = read_table(path, ("file", "subject", "split"), ("kss_pre", "kss_post"))
    table["test"] = table["split"].str.lower() == "test"
    table = table[~table["test"] | (split == "test")].copy()
    validation, totals = Validation(), []
    for row in table.itertuples():
        drive = Drive()
        with np.load(path.parent / row.file) as stored:
            trace = from_aspect_ratios(stored["ear"], float(stored["fps"]))
        monitor.reset()
        for measurement in trace.measurements():
            drive.add(monitor.replay(measurement))
        ends = (0.0, row.kss_pre), (drive.end, row.kss_post)
        validation.add(row.file, drive, [Rating(*end, row.subject) for end in ends])
        kinds = [kind for kind, _, _ in drive.alerts()]
        on_s = sum(off - on for kind, on, off in drive.alerts() if kind == Alert.DROWSY)
        totals.append(
            [100 * on_s / drive.seconds, *map(kinds.count, (Alert.MICROSLEEP, Alert.SLEEP))]
        )
    table[["drowsy", "closures", "sleeps"]] = totals
    awake = table[table[["kss_pre", "kss_post"]].max(axis=1) <= _AWAKE_KSS]
    sleepy = table[table["kss_post"] >= MAY_WARN]
    for name, drives in (
        (f"KSS {_AWAKE_KSS} or less", awake),
        (f"ending at KSS {MAY_WARN} or more", sleepy),
    ):
        parts = [(", test" if test else ", train", part) for test, part in drives.groupby("test")]
        for which, part in ("", drives), *parts:
            label = f"simulator, {name}{which}: time with drowsy on"
            yield Figure(label, part["drowsy"].mean(), "%", len(part))
    name = f"simulator, KSS {_AWAKE_KSS} or less"
    yield Figure(f"{name}: closure alerts", awake["closures"].sum(), "", len(awake))
    yield Figure(f"{name}: those that reach sleep", awake["sleeps"].sum(), "", len(awake))
    figures = validation.figures()
    for name, key in (
        ("mean", "mean_sensitivity"),
        ("90% lower bound", "sensitivity_lower_bound_90"),
    ):
        if figures[key] is not None:
            label = f"simulator, sensitivity at KSS 8: {name}"
            yield Figure(label, 100 * figures[key], "%", figures["sleepy_drivers"])
    if figures["awake_hours"]:
        label = "simulator, KSS 6 or less: drowsy alerts an hour"
        yield Figure(label, figures["false_warnings_per_hour"])
