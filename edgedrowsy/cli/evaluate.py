"""Measure a model on a data folder."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from edgedrowsy.cli import options
from edgedrowsy.lab.evaluation import Figure

_SUITES = {
    "faces": "finding faces, false faces, eye centres and head pose, on photos",
    "eyelids": "eyelid distances, infrared eyes and sunglasses, on photos",
    "gaze": "gaze error on labelled eyes, and real looks down",
    "glances": "whether rendered drivers who look away with the eyes alone are warned",
    "fairness": "faces found and eyes read as shut, by group, sex and age",
    "footage": "blinks, awake speakers, and real closures under shake, nodding and darkness",
    "clips": "tracking, jitter and blinks, on video",
    "alerts": "false and missed alerts, on video in good and bad light",
    "traces": "blinks, drowsy and false alerts, on other trackers' eyelid traces",
    "chain": "drowsiness from rendered faces that act out recorded eyelids, against those eyelids",
    "paper-eyelids": "the paper's eyelid CNN against landmarks alone, behind its face stage",
}
_SYSTEMS = ("default", "default-60s", "open", "paper", "paper-no-context", "svm-proxy")
_VOICE_CHECKS = (
    *("voicesauce", "recordings", "comparisons", "ivectors", "rate"),
    *("quality", "reading", "articulation", "waveform"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    suites = parser.add_subparsers(required=True, dest="suite", metavar="SUITE")

    def add(name: str, about: str) -> argparse.ArgumentParser:
        suite = suites.add_parser(name, help=about, description=f"Measure {about}.")
        options.add_data(suite)
        return suite

    for name, about in _SUITES.items():
        suite = add(name, about)
        options.add_model(suite)
        suite.add_argument(
            "--split",
            choices=("test", "validation"),
            default="test",
            help="use validation, which includes the development clips, for any tuning",
        )
    about = "drowsiness accuracy, leaving one subject out at a time"
    suite = add("drowsiness", about)
    suite.add_argument("--systems", nargs="+", choices=_SYSTEMS, default=["default"])
    suite.add_argument(
        "--results",
        type=Path,
        default=Path("results/drowsiness"),
        metavar="DIR",
        help="each fold's predictions and the plot; folds found here are run again only if the "
        "data, options or code have changed (default: %(default)s)",
    )
    options.add_epochs(suite)
    about = "the voice features and systems, on public speech that has no sleepiness labels"
    suite = add("voice", about)
    suite.add_argument("--checks", nargs="+", choices=_VOICE_CHECKS, default=_VOICE_CHECKS)
    suite.add_argument(
        "--work",
        type=Path,
        default=Path("runs/voice"),
        metavar="DIR",
        help="features and models; articulatory nets found here are not trained again "
        "(default: %(default)s)",
    )


def execute(arguments: argparse.Namespace) -> int:
    {"drowsiness": _drowsiness, "voice": _voice}.get(arguments.suite, _figures)(arguments)
    return 0


def _drowsiness(arguments: argparse.Namespace) -> None:
    from edgedrowsy.cli.progress import progress
    from edgedrowsy.lab.data import pvt
    from edgedrowsy.lab.evaluation import drowsiness, drowsiness_report, folds, systems

    recordings, outcomes = pvt.load_recordings(arguments.data), {}
    all_folds = pvt.load_folds(arguments.data, recordings)
    for name in arguments.systems:
        folder = arguments.results / name
        fingerprint = systems.fingerprint(name, recordings, all_folds, arguments.epochs)
        if missing := [f for f in all_folds if not folds.is_current(folder, f, fingerprint)]:
            if stale := sum(folds.fold_file(folder, fold).exists() for fold in missing):
                print(
                    f"{name}: {stale} stored folds are not from this data, options and code. "
                    f"Each is run again, and its old file moves into {folder / folds.EARLIER}",
                    file=sys.stderr,
                )
            system = systems.build(name, recordings, arguments.epochs)
            with progress(f"{name}, folds") as report:
                for done, fold in enumerate(missing, 1):
                    folds.write_fold(folder, fold, system(fold), fingerprint)
                    report(done, len(missing))
        outcomes[name] = drowsiness.Outcome(folder, all_folds, recordings)
        print(*drowsiness_report.tables(name, outcomes[name]), "", sep="\n\n", end="", flush=True)
    drowsiness_report.plot(outcomes, plot := arguments.results / "drowsiness.png")
    print(f"Percentages, with 95% intervals that resample subjects. Plot: {plot}")


def _voice(arguments: argparse.Namespace) -> None:
    from edgedrowsy.cli.voice.common import stages
    from edgedrowsy.lab.evaluation.voice import VoiceChecks

    for check in arguments.checks:
        with stages() as progress:
            checks = VoiceChecks(arguments.data / "speech", arguments.work, progress)
            figures = list(getattr(checks, check)())
        _print(figures)


def _figures(arguments: argparse.Namespace) -> None:
    from edgedrowsy.lab.evaluation import (
        alerts,
        chain,
        clips,
        fairness,
        gaze,
        paper_eyelids,
        photos,
        rides,
        traces,
    )

    evaluate = {
        "faces": photos.evaluate_faces,
        "eyelids": photos.evaluate_eyelids,
        "gaze": gaze.evaluate_gaze,
        "glances": gaze.evaluate_glances,
        "fairness": fairness.evaluate_fairness,
        "footage": rides.evaluate_footage,
        "clips": clips.evaluate_clips,
        "alerts": alerts.evaluate_alerts,
        "traces": traces.evaluate_traces,
        "chain": chain.evaluate_chain,
        "paper-eyelids": paper_eyelids.evaluate_paper_eyelids,
    }[arguments.suite]
    _print(evaluate(arguments.data, arguments.model, arguments.split))


def _print(figures: Iterable[Figure]) -> None:
    for name, value, unit, samples in figures:
        shown = f"{round(value, 2 if unit in ('%', 's', 'degrees') else 3):g} {unit}"
        print(
            f"{name:<68} {shown:<14}{'' if samples is None else f'n = {samples}'}".rstrip(),
            flush=True,
        )
