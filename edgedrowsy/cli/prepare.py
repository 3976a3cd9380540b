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
    from edgedrowsy.lab.training import preparing

    name, model = f"faces-{arguments.what}", model_folder.locate(arguments.model)
    count = preparing.make(name, arguments.data, model, arguments.seed, arguments.count)
    print(f"Wrote {count} faces into {arguments.data / name}")
    return 0
