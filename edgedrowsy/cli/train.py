"""Train or fine-tune models on a data folder, into a folder that Monitor(model=...) loads."""

import argparse
from pathlib import Path

from edgedrowsy.cli import options
from edgedrowsy.errors import DataError
from edgedrowsy.io.markdown import markdown
from edgedrowsy.runtime import model_folder, provenance

_IMAGE_NETS = model_folder.MODELS[:3]
_OTHERS = "eye-state", "paper-eyelids", "paper-drowsiness"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what",
        choices=("all", *model_folder.MODELS, *_OTHERS, *model_folder.NAMES),
        help="all is the first four; the last three rebuild a shipped model from its public sets",
    )
    options.add_data(parser)
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="the model folder"
    )
    parser.add_argument(
        "--from",
        dest="start",
        metavar="MODEL",
        help="fine-tune this model's image nets: open, default, or a folder",
    )
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="FILE",
        help="with --from: of the data's videos, as for score",
    )
    parser.add_argument(
        "--forget",
        action="store_true",
        help="with --from: train at length on a whole data folder, with no guard",
    )
    parser.add_argument(
        "--borrow",
        metavar="MODEL",
        help="where models that the output lacks come from (default: --from, or else open)",
    )
    parser.add_argument(
        "--open-only", action="store_true", help="refuse data and models that are not marked open"
    )
    parser.add_argument("--steps", type=options.positive, help="batches for each image net")
    options.add_epochs(parser)
    parser.add_argument(
        "--mesh-python",
        type=Path,
        default=Path(".venv-mediapipe/bin/python"),
        metavar="FILE",
        help="for a rebuild: a Python that has MediaPipe (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=options.positive, default=1, help="default: 1")


def _check(arguments: argparse.Namespace) -> None:
    if not arguments.data.is_dir():
        raise DataError(f"there is no folder {arguments.data}")
    if arguments.start and arguments.what not in ("all", *_IMAGE_NETS):
        raise DataError(f"--from is for all, {', '.join(_IMAGE_NETS)}; not for {arguments.what}")
    if (arguments.labels or arguments.forget) and not arguments.start:
        raise DataError("--labels and --forget need --from, such as --from open")
    if arguments.labels and arguments.forget:
        raise DataError("--forget needs faces/faces.csv, and takes no --labels")
    if model_folder.SHIPPED.resolve() in arguments.output.resolve().parents:
        raise DataError("--output would write over a shipped model; name a folder of your own")


def execute(arguments: argparse.Namespace) -> int:
    _check(arguments)
    start = arguments.start and model_folder.locate(arguments.start)
    lender = model_folder.locate(arguments.borrow or start or "open")
    import torch

    from edgedrowsy.cli.progress import progress
    from edgedrowsy.lab.data import sources
    from edgedrowsy.lab.training import tuning
    from edgedrowsy.lab.training.job import Job
    from edgedrowsy.lab.training.trainer import Trainer

    torch.set_num_threads(arguments.threads)
    what, output = arguments.what, arguments.output
    job = Job(arguments.data, output, arguments.seed, start, arguments.open_only, arguments.labels)
    trainer = Trainer(
        progress, print, arguments.steps, arguments.epochs, None, arguments.mesh_python
    )
    if job.open_only and (arguments.borrow or start):
        for name in model_folder.MODELS:
            sources.require_open(provenance.read(lender, name).sources)
    if what in _IMAGE_NETS and not start and not job.is_tabled:
        raise DataError(
            f"{job.data} has no faces/faces.csv. To learn from sorted pictures, infrared eyes or "
            "video alone, fine-tune a model: add --from open"
        )
    output.mkdir(parents=True, exist_ok=True)  # Fail now, rather than after the training.
    borrowed = model_folder.complete(output, lender) if what == "eye-state" else []
    if what in model_folder.NAMES:
        trainer.rebuild(what, job)
    elif start and not arguments.forget:
        for name in [what] if what != "all" else _IMAGE_NETS if job.is_tabled else ["eyelids"]:
            with progress(name) as report:
                rows = tuning.tune(name, job, arguments.steps or tuning.STEPS, report, print)
            print(f"Fine-tuned {name} into {output}\n\n{markdown(rows)}\n")
    else:
        for name in model_folder.MODELS if what == "all" else [what]:
            trainer.train(name, job)
    if borrowed := borrowed + model_folder.complete(output, lender):
        print(f"Copied from {lender.name}: {', '.join(borrowed)}")
    print(provenance.verdict(output), f"`edgedrowsy doctor --model {output}` has the record.")
    return 0
