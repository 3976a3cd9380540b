"""Add rendered or model-labelled faces to a data folder, for `train` to learn from."""

import argparse

from edgedrowsy.cli import options
from edgedrowsy.runtime import model_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what", choices=("rendered", "fairface", "footage"), help="it is written to DATA/faces-WHAT"
    )
    options.add_data(parser)
    options.add_model(parser)
    parser.add_argument(
        "--count", type=options.positive, default=12_000, help="of renders; default: %(default)s"
    )
    parser.add_argument("--seed", type=int, default=0)


def execute(arguments: argparse.Namespace) -> int:
    from edgedrowsy.lab.data import face_sets
    from edgedrowsy.lab.labelling import portraits, videos

    data, what = arguments.data, arguments.what
    if what == "rendered":
        from edgedrowsy.lab.rendering import stills

        faces = stills.faces(data, arguments.count, arguments.seed)
    else:
        labeller = portraits if what == "fairface" else videos
        faces = labeller.faces(data, model_folder.locate(arguments.model))
    print(f"Wrote {face_sets.write(data, what, faces)} faces into {data / f'faces-{what}'}")
    return 0
