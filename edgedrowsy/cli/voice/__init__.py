"""Measure speech, and learn sleepiness from your own labelled recordings."""

import argparse
from importlib import import_module
from pathlib import Path

from edgedrowsy.cli import options

_SYSTEMS = ("quality", "waveform", "reading")
_CORPUS = "a CSV file or a ComParE 2019 folder; see docs/voice.md"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, dest="action", metavar="ACTION")

    def add(name: str, module: str, about: str) -> argparse.ArgumentParser:
        action = actions.add_parser(name, help=about, description=about)
        action.set_defaults(module=module)
        action.add_argument("--json", action="store_true", help="print JSON, one object a line")
        cache = action.add_mutually_exclusive_group()
        cache.add_argument(
            "--cache",
            type=Path,
            metavar="DIR",
            help="where finished features and transcripts are kept (default, for a run over "
            "several recordings: ~/.cache/edgedrowsy/voice)",
        )
        cache.add_argument("--no-cache", action="store_true", help="keep none")
        return action

    action = add("features", "measuring", "Print pitch, formants, voice quality and timing.")
    _add_files(action)
    action.add_argument("--frames", type=Path, metavar="CSV", help="also write every 10 ms frame")
    _add_recognisers(action)

    action = add("train", "learning", "Train a system on a corpus, and save it.")
    action.add_argument("--output", type=Path, required=True, metavar="DIR")
    action.add_argument(
        "--system",
        choices=(*_SYSTEMS, "articulatory"),
        default="quality",
        help="articulatory only pre-trains nets, for --pretrain (default: %(default)s)",
    )
    _add_training(action, "train")

    action = add("evaluate", "learning", "Score a saved model, or cross-validate a system.")
    what = action.add_mutually_exclusive_group(required=True)
    what.add_argument("--model", type=Path, metavar="DIR", help="score this saved model")
    what.add_argument("--system", choices=_SYSTEMS, help="cross-validate over the speakers")
    _add_training(action, "with --model test, or devel if test has no labels; else train and devel")
    _add_backend(action)

    action = add("predict", "learning", "Predict a model's label, with an interval.")
    _add_files(action)
    action.add_argument("--model", type=Path, required=True, metavar="DIR")
    action.add_argument("--speaker", help="the files are all this person's; judge them together")
    _add_backend(action)

    action = add("compare", "measuring", "Set a recording against the same person's rested ones.")
    action.add_argument("file", type=Path, metavar="FILE")
    action.add_argument(
        "--rested",
        type=Path,
        nargs="+",
        required=True,
        metavar="FILE",
        help="two or more recordings, better five, or a CSV file of them with their own texts",
    )
    action.add_argument("--text", help="what was read, in every recording that has no text")
    _add_recognisers(action)


def _add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help=f"audio, or {_CORPUS}")
    parser.add_argument("--text", help="what was read, for counting reading errors")


def _add_recognisers(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--recogniser",
        action="append",
        dest="recognisers",
        metavar="MODEL",
        help="a Hugging Face name or folder; may be repeated (default: "
        "facebook/wav2vec2-base-960h, for English)",
    )
    parser.add_argument("--language", help="such as de, for Whisper (default: it guesses)")


def _add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", choices=("cpu", "tensorrt"), help="for a waveform model")
    options.add_gpu(parser)


def _add_training(parser: argparse.ArgumentParser, default_split: str) -> None:
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help=_CORPUS)
    parser.add_argument("--label", metavar="COLUMN", help="default: the model's, or label")
    parser.add_argument(
        "--split",
        nargs="+",
        choices=("train", "devel", "test"),
        help=f"the rows to use, if the corpus is split (default: {default_split})",
    )
    parser.add_argument(
        "--skip-unusable", action="store_true", help="leave out silent, short or damaged audio"
    )
    parser.add_argument(
        "--shuffle-labels", action="store_true", help="a control, which should score at chance"
    )
    parser.add_argument("--seed", type=int, default=0)
    group = parser.add_argument_group("the quality system")
    group.add_argument("--components", type=int, help="default: 64; the paper has 2048")
    group.add_argument("--rank", type=int, help="of the i-vectors; default: 100; the paper has 600")
    group.add_argument("--contamination", type=float, help="the share of outliers (default: 0.15)")
    group.add_argument("--background", type=Path, metavar="CORPUS", help="more speech, unlabelled")
    group.add_argument(
        "--compare16", action="store_true", default=None, help="add openSMILE's features"
    )
    group = parser.add_argument_group("the waveform system")
    group.add_argument(
        "--nets",
        nargs="+",
        choices=("segmental", "subsegmental", "manner", "place", "height", "vowel"),
        help="default: the first two; with --pretrain, manner, vowel and segmental",
    )
    group.add_argument(
        "--pretrain",
        type=Path,
        metavar="PATH",
        help="a corpus of English speech, or a saved articulatory model",
    )
    group.add_argument("--epochs", type=options.positive, help="for each net")
    group = parser.add_argument_group("the reading system")
    _add_recognisers(group)
    group.add_argument(
        "--features", nargs="+", choices=("asr", "acoustic", "mistakes"), help="default: all"
    )
    group.add_argument(
        "--threshold", type=float, help="class 1 is above it (default: the median speaker)"
    )
    group.add_argument(
        "--covariates",
        nargs="*",
        metavar="COLUMN",
        help="the confounders (default: the columns that hold one value for each speaker)",
    )


def execute(arguments: argparse.Namespace) -> int:
    return getattr(import_module(f"{__name__}.{arguments.module}"), arguments.action)(arguments)
