"""The tables and the plot of `edgedrowsy evaluate drowsiness`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from edgedrowsy.io.markdown import markdown
from edgedrowsy.lab.data import pvt
from edgedrowsy.lab.evaluation.drowsiness import METRICS, PUBLISHED, Outcome
from edgedrowsy.lab.evaluation.systems import DROWSY_ALERTS, REFERENCED_ALERTS, THRESHOLDS
from edgedrowsy.lab.training.replay import DISTORTIONS
from edgedrowsy.state import TIMESCALES_S

_BALANCED = METRICS.index("balanced accuracy")


def tables(name: str, outcome: Outcome) -> Iterator[str]:
    published = PUBLISHED.get(name)
    last = (
        "published: specificity, sensitivity, balanced"
        if published
        else "sensitivity at the paper's specificity (paper's)"
    )
    rows = [[name, "alert/drowsy", *METRICS[:3], "always alert", *METRICS[3:], last]]
    for k, samples in enumerate(outcome.timescales()):
        cells = [
            f"{v:.1f} ({low:.0f}-{high:.0f})"
            for v, low, high in zip(samples.metrics(), *samples.intervals(), strict=True)
        ]
        cells.insert(3, f"{100 - 100 * samples.drowsy.mean():.1f}")
        specificity, sensitivity = (published or PUBLISHED["paper"])[k]
        if published:
            cells.append(
                f"{specificity:.1f}, {sensitivity:.1f}, {(specificity + sensitivity) / 2:.1f}"
            )
        else:
            cells.append(f"{samples.sensitivity_at(specificity):.1f} ({sensitivity:.1f})")
        rows.append(
            [f"{TIMESCALES_S[k]} s", f"{(~samples.drowsy).sum()}/{samples.drowsy.sum()}", *cells]
        )
    yield markdown(rows)

    if all(map(outcome.has, DISTORTIONS)):
        rows = [[f"{name}: balanced accuracy", *(f"{s} s" for s in TIMESCALES_S), "mean"]]
        for distortion in DISTORTIONS:
            values = [samples.metrics()[_BALANCED] for samples in outcome.timescales(distortion)]
            rows.append([distortion, *(f"{value:.1f}" for value in (*values, np.mean(values)))])
        yield markdown(rows)

    if outcome.has(REFERENCED_ALERTS):
        fresh, referenced = (outcome.column(way) > 0 for way in (DROWSY_ALERTS, REFERENCED_ALERTS))
        rested = np.array([r.test == pvt.RESTED_TEST for r in outcome.recordings])
        slow = np.array(
            [(pvt.labels(pvt.sample_medians([r]))[:, -1] == 1).any() for r in outcome.recordings]
        )
        kinds = {
            "rested": rested,
            "with a drowsy minute": ~rested & slow,
            "others": ~rested & ~slow,
        }
        rows = [[f"{name}: drowsy_on", *(f"{which.sum()} {kind}" for kind, which in kinds.items())]]
        for k, on in enumerate(THRESHOLDS):
            counts = (f"{fresh[w, k].sum()} ({referenced[w, k].sum()})" for w in kinds.values())
            rows.append([f"{on:g}", *counts])
        yield markdown(rows)


def plot(outcomes: Mapping[str, Outcome], path: Path) -> None:
    figure = Figure(figsize=(13, 7.2), layout="constrained")
    curves, points = figure.subplots(2, len(TIMESCALES_S), sharey="row")
    for index, (name, outcome) in enumerate(outcomes.items()):
        for k, samples in enumerate(outcome.timescales()):
            specificities, sensitivities = samples.roc()
            curves[k].plot(
                100 - specificities, sensitivities, f"C{index}", label=name, linewidth=1.2
            )
            values, (low, high) = samples.metrics(), samples.intervals()
            across = np.arange(len(METRICS)) + 0.15 * (index - (len(outcomes) - 1) / 2)
            points[k].vlines(across, low, high, f"C{index}", linewidth=1)
            points[k].plot(across, values, f"C{index}o", markersize=3)
            points[k].hlines(100 - 100 * samples.drowsy.mean(), 1.55, 2.45, "k", "dotted")
    for k, (specificity, sensitivity) in enumerate(PUBLISHED["paper"]):
        curves[k].plot(
            100 - specificity, sensitivity, "k*", markersize=11, label="paper, as published"
        )
        curves[k].set(title=f"{TIMESCALES_S[k]} s", xlabel="false alarms, %")
        points[k].set_xticks(range(len(METRICS)), METRICS, rotation=35, ha="right")
        points[k].grid(axis="y", alpha=0.3)
    curves[0].set_ylabel("sensitivity, %")
    points[0].set_ylabel("%, with 95% intervals\n(dotted: always alert)")
    curves[-1].legend(loc="lower right")
    figure.savefig(path, dpi=90)
