"""Train models on a data folder, into a folder that Monitor(model=...) loads."""

import argparse
from pathlib import Path

from edgedrowsy.cli import options
from edgedrowsy.runtime import model_folder

STEPS = {"finder": 25_000, "tracker": 30_000, "eyelids": 32_000}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what",
        choices=("all", *model_folder.MODELS, "eye-state", "paper-eyelids", "paper-drowsiness"),
        help="all is the first four",
    )
    options.add_data(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="the model folder"
    )
    parser.add_argument(
        "--steps", type=options.positive, help=f"batches for an image net; default: {STEPS}"
    )
    parser.add_argument(
        "--from",
        dest="start",
        metavar="MODEL",
        help="train the image nets of this model further: default, or a folder",
    )
    options.add_epochs(parser)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=options.positive, default=1, help="default: 1")


def execute(arguments: argparse.Namespace) -> int:
    import torch

    from edgedrowsy.cli.progress import progress
    from edgedrowsy.lab.training import drowsiness_model, image_models
    from edgedrowsy.lab.training.paper import models as paper

    torch.set_num_threads(arguments.threads)
    data, output, seed = arguments.data, arguments.output, arguments.seed
    start = arguments.start and model_folder.locate(arguments.start)
    output.mkdir(parents=True, exist_ok=True)  # Fail now, rather than after the training.
    for name in model_folder.MODELS if arguments.what == "all" else [arguments.what]:
        with progress(name) as report:
            if name == "drowsiness":
                drowsiness_model.train(data, output, seed)
            elif name == "eye-state":
                from edgedrowsy.lab.training import eye_state_fit

                model_folder.complete(output)
                eye_state_fit.train(data, output, seed)
            elif name == "paper-eyelids":
                paper.train_eyelids(data, output, arguments.epochs, seed, report)
            elif name == "paper-drowsiness":
                paper.train_drowsiness(data, output, arguments.epochs, seed)
            else:
                steps = arguments.steps or STEPS[name]
                image_models.train(name, data, output, steps, seed, start, report)
        print(f"Trained {name} into {output}")
    if borrowed := model_folder.complete(output):
        print(f"Still the shipped weights, for research and evaluation only: {', '.join(borrowed)}")
    return 0
