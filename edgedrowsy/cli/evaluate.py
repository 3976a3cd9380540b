"""Measure a model on a data folder."""

import argparse

from edgedrowsy.cli import options

_SUITES = {
    "faces": "finding faces, false faces and eye centres, on photos",
    "eyelids": "eyelid distances, infrared eyes and sunglasses, on photos",
    "clips": "tracking, jitter and blinks, on video",
    "alerts": "false and missed alerts, on video and eyelid traces",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    suites = parser.add_subparsers(required=True, dest="suite", metavar="SUITE")
    for name, about in _SUITES.items():
        suite = suites.add_parser(name, help=about, description=f"Measure {about}.")
        options.add_data(suite)
        options.add_model(suite)
        suite.add_argument(
            "--split", choices=("test", "validation"), default="test",
            help="use validation, which includes the development clips, for any tuning",
        )


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.evaluation import alerts, clips, photos

    evaluate = {
        "faces": photos.evaluate_faces,
        "eyelids": photos.evaluate_eyelids,
        "clips": clips.evaluate_clips,
        "alerts": alerts.evaluate_alerts,
    }[arguments.suite]
    for name, value, unit, samples in evaluate(arguments.data, arguments.model, arguments.split):
        shown = f"{round(value, 2 if unit in ('%', 's') else 3):g} {unit}"
        print(f"{name:<68} {shown:<14}{'' if samples is None else f'n = {samples}'}".rstrip(), flush=True)
    return 0
