"""`voice train`, `voice evaluate` and `voice predict`."""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from edgedrowsy import voice
from edgedrowsy.cli.voice import common
from edgedrowsy.errors import AudioError, DataError, ModelError
from edgedrowsy.io.markdown import markdown
from edgedrowsy.runtime import model_folder
from edgedrowsy.voice.cache import Store
from edgedrowsy.voice.intervals import LEVEL
from edgedrowsy.voice.metrics import SHUFFLED
from edgedrowsy.voice.models import SYSTEMS, ArticulatoryNets, ReadingSystem
from edgedrowsy.voice.recording import Progress, Recording
from edgedrowsy.voice.system import System

_Result = TypeVar("_Result")
_TRAINING = (
    *("components", "rank", "contamination", "background", "compare16"),
    *("nets", "pretrain", "epochs", "recognisers", "language", "features", "threshold"),
)
_RUNNING = ("backend", "device", "engines")


def train(arguments: argparse.Namespace) -> int:
    label = None if arguments.system == ArticulatoryNets.name else arguments.label or "label"
    corpus = _corpus(arguments, label)
    recordings = _rows(arguments, corpus, ["train"], label)
    with common.stages() as progress:
        system = _untrained(arguments, progress)
        _check_writable(arguments.output)
        _on_usable(system.fit, recordings, arguments.skip_unusable)
    system.save(arguments.output)
    facts = {"system": system.name, "label": system.label_, "recordings": len(system.fingerprints_)}
    _print(arguments, facts | system.report_ | {"saved_in": str(arguments.output)})
    return 0


def evaluate(arguments: argparse.Namespace) -> int:
    with common.stages() as progress:
        figures = (_score_model if arguments.model else _cross_validate)(arguments, progress)
    _print(arguments, figures)
    return 0


def predict(arguments: argparse.Namespace) -> int:
    asked = common.recordings_in(arguments.files, arguments.text)
    asked = [replace(r, speaker=r.speaker or arguments.speaker) for r in asked]
    with common.stages() as progress:
        model = _saved(arguments, progress, common.cache_for(arguments, len(asked) > 1))
        if not isinstance(model, System):
            raise ModelError(f"{arguments.model} holds the {model.name} model, which has no label")
        usable, results = _on_usable(model.predictions, asked, skip=True)
    label = model.label_
    if isinstance(model, ReadingSystem):
        label = f"{label} above {model.threshold_:g}"
    rows = [{"file": str(r.path), **row} for r, row in zip(usable, results, strict=True)]
    if arguments.json:
        for row in rows:
            common.print_json({**row, "label": label})
    else:
        _print_predictions(rows, label)
    if "unfamiliar" not in rows[0]:
        common.tell(
            "This model is from an earlier release: it has no intervals, cannot tell unfamiliar "
            "audio, and is misled by rumble and telephone lines. Train it again."
        )
    elif odd := sum(bool(row["unfamiliar"]) for row in rows):
        common.tell(
            f"Unlike the training set: {odd} of {len(rows)} recordings. How far the model errs on "
            "such audio is unknown."
        )
    return int(len(usable) < len(asked))


def _print_predictions(rows: list[dict[str, Any]], label: str) -> None:
    titles = {"prediction": label, "low": f"{LEVEL:.0%} interval"}
    table = [[titles.get(name, name) for name in rows[0] if name != "high"]]
    for row in rows:
        cells = {name: common.shown(value) for name, value in row.items()}
        if "low" in row:
            cells["low"] += f" to {cells.pop('high')}"
            cells["unfamiliar"] = "; ".join(row["unfamiliar"]) or "no"
        table.append(list(cells.values()))
    print(markdown(table))


def _score_model(arguments: argparse.Namespace, progress: Progress) -> dict[str, Any]:
    if common.given(arguments, *_TRAINING, "covariates"):
        raise ValueError("a saved model keeps the options it was trained with; give them to train")
    model = _saved(arguments, progress, common.cache_for(arguments, True))
    if not hasattr(model, "evaluate"):
        raise ModelError(f"{arguments.model} holds the {model.name} model, which has no label")
    label = arguments.label or model.label_.removeprefix(SHUFFLED)
    label = label if isinstance(model, System) else None
    corpus = _corpus(arguments, label)
    tested = any(r.split == "test" and (r.label is not None or not label) for r in corpus)
    splits = ["test" if tested else "devel"]
    recordings = _rows(arguments, corpus, splits, label)
    recordings, figures = _on_usable(model.evaluate, recordings, arguments.skip_unusable)
    speakers = {r.speaker for r in recordings} - {None}
    theirs = [r for r in corpus if r.speaker in speakers and r.path.is_file()]
    known = {r.speaker for r, heard in zip(theirs, model.has_heard(theirs), strict=True) if heard}
    if known:
        common.tell(f"The model was trained on {len(known)} of these speakers, which flatters it.")
    facts = {"system": model.name, "label": model.label_}
    if recordings[0].split:
        facts["split"] = arguments.split or splits
    return facts | figures


def _cross_validate(arguments: argparse.Namespace, progress: Progress) -> dict[str, Any]:
    if common.given(arguments, *_RUNNING):
        raise ValueError("--backend, --device and --engines go with --model")
    label, system = arguments.label or "label", _untrained(arguments, progress)
    corpus = _corpus(arguments, label)
    recordings = _rows(arguments, corpus, ["train", "devel"], label)
    _, figures = _on_usable(system.cross_validate, recordings, arguments.skip_unusable)
    return {"system": system.name, "label": recordings[0].label_name} | figures


def _corpus(arguments: argparse.Namespace, label: str | None) -> list[Recording]:
    """Only the reading system's training has a use for covariates."""
    covariates = arguments.covariates if arguments.system == ReadingSystem.name else ()
    return voice.load_corpus(arguments.corpus, label, covariates)


def _rows(
    arguments: argparse.Namespace, corpus: list[Recording], usual: list[str], label: str | None
) -> list[Recording]:
    if arguments.split and corpus[0].split is None:
        raise DataError(f"{arguments.corpus} has no split column")
    splits = arguments.split or usual
    rows = [r for r in corpus if r.split is None or r.split in splits]
    labelled = [r for r in rows if r.label is not None or not label]
    if not labelled:
        which = f" in {' or '.join(splits)}" if corpus[0].split else ""
        raise DataError(f"{arguments.corpus} has no labelled rows{which}")
    if len(labelled) < len(rows):
        common.tell(f"Left out {len(rows) - len(labelled)} rows that have no label.")
    return voice.shuffle_labels(labelled, arguments.seed) if arguments.shuffle_labels else labelled


def _untrained(arguments: argparse.Namespace, progress: Progress) -> Any:
    system, options = SYSTEMS[arguments.system](), common.given(arguments, *_TRAINING)
    foreign = options.keys() - system.get_params()
    if arguments.covariates is not None and not isinstance(system, ReadingSystem):
        foreign.add("covariates")
    if foreign:
        option = min(foreign).replace("recognisers", "recogniser")
        raise ValueError(f"--{option} is no option of --system {system.name}")
    for name in options.keys() & {"background", "pretrain"}:
        options[name] = _speech_or_nets(options[name], name == "pretrain")
    if "seed" in system.get_params():
        options["seed"] = arguments.seed
    return system.set_params(cache=common.cache_for(arguments, True), progress=progress, **options)


def _speech_or_nets(path: Path, may_be_nets: bool) -> Any:
    if may_be_nets and model_folder.has(path, model_folder.VOICE):
        if not isinstance(nets := voice.load_model(path), ArticulatoryNets):
            raise ModelError(f"{path} holds the {nets.name} model, not the articulatory one")
        return nets
    return [r for r in voice.load_corpus(path, None, ()) if r.split in (None, "train")]


def _saved(arguments: argparse.Namespace, progress: Progress, cache: Store) -> Any:
    options = common.given(arguments, *_RUNNING)
    return voice.load_model(arguments.model, cache=cache, progress=progress, **options)


def _check_writable(folder: Path) -> None:
    """Before the work, not after it."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def _on_usable(
    work: Callable[[Sequence[Recording]], _Result], recordings: list[Recording], skip: bool
) -> tuple[list[Recording], _Result]:
    while True:
        try:
            return recordings, work(recordings)
        except AudioError as error:
            usable = [r for r in recordings if str(r.path) not in error.problems]
            if not 0 < len(usable) < len(recordings):
                raise
            if not skip:
                raise DataError(f"{error}\nMend these, or add --skip-unusable.") from None
            common.tell(error)
            recordings = usable


def _print(arguments: argparse.Namespace, values: dict[str, Any]) -> None:
    (common.print_json if arguments.json else common.print_values)(values)
