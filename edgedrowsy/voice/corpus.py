"""Reads a corpus: a ComParE 2019 folder, or a CSV file that lists recordings."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import UNKNOWN, column_name
from edgedrowsy.lab.data.tables import read_table, refuse, to_numbers
from edgedrowsy.voice.recording import Recording, one_spelling

SPLITS = {"train": "train", "devel": "devel", "validation": "devel", "test": "test"}
_DESCRIPTIONS = ("speaker", "text", "session", "split")
_MISTAKES = "mistakes_"


def load_corpus(
    path: str | os.PathLike[str],
    label: str | None = "label",
    covariates: Sequence[str] | None = None,
) -> list[Recording]:
    """`label` is the column to learn, or None to read none.

    The default `covariates` are the other columns that hold one value for each speaker.
    """
    path = Path(path)
    if path.is_dir():
        return _compare_2019(path)
    label = label and column_name(label)
    named = [column_name(name) for name in covariates or ()]
    table = read_table(path, ["file"])
    if missing := [name for name in (label, *named) if name and name not in table]:
        raise DataError(f"{path} has no column {missing[0]}; it has {', '.join(table.columns)}")
    files = table["file"].map(lambda file: path.parent / file.replace("\\", "/"))
    _check_files(path, table, "file", files)
    if "split" in table:
        splits = table["split"].str.lower().map(SPLITS)
        refuse(path, table, "split", splits.isna(), "is not train, devel or test")
        table["split"] = splits
    for name in {"speaker", "session"} & set(table):
        table[name] = one_spelling(table[name])
    kinds = [name for name in table if name.startswith(_MISTAKES)]
    if covariates is None:
        named = _traits(table, {"file", "label", label, *_DESCRIPTIONS, *kinds})
    traits = _rows(table, {name: _covariate(path, table, name) for name in named})
    mistakes = _rows(table, {k.removeprefix(_MISTAKES): to_numbers(path, table, k) for k in kinds})
    fields = {name: table[name] for name in _DESCRIPTIONS if name in table}
    if label:
        fields["label"] = to_numbers(path, table, label)
    return [
        Recording(file, **known, covariates=trait, mistakes=counts, label_name=label or "label")
        for file, known, trait, counts in zip(
            files, _rows(table, fields), traits, mistakes, strict=True
        )
    ]


def _compare_2019(folder: Path) -> list[Recording]:
    path = folder / "lab" / "labels.csv"
    if not path.exists():
        raise DataError(
            f"{folder} has no lab/labels.csv; a corpus is a ComParE 2019 folder or a CSV file"
        )
    table = read_table(path, ["file_name"])
    if "label" not in table:
        raise DataError(f"{path} has no column label")
    files = table["file_name"].map(lambda file: folder / "wav" / file)
    _check_files(path, table, "file_name", files)
    splits = table["file_name"].str.partition("_")[0].map(SPLITS)
    refuse(path, table, "file_name", splits.isna(), "does not start with train_, devel_ or test_")
    withheld = (splits == "test") & ~table["label"].str.contains(r"\d")
    table["label"] = table["label"].mask(withheld, "")
    known = _rows(table, {"label": to_numbers(path, table, "label"), "split": splits})
    return [Recording(f, **row, label_name="KSS") for f, row in zip(files, known, strict=True)]


def _check_files(path: Path, table: pd.DataFrame, column: str, files: pd.Series) -> None:
    if table.empty:
        raise DataError(f"{path} lists no recordings")
    refuse(path, table, column, files.duplicated(), "is listed twice")


def _traits(table: pd.DataFrame, taken: set[str | None]) -> list[str]:
    if "speaker" not in table:
        return []
    others = [name for name in table if name not in taken]
    filled = table[others].apply(lambda column: column.str.casefold()).replace("", None)
    values = filled.groupby(table["speaker"]).nunique()
    return [name for name in others if values[name].max() == 1]


def _covariate(path: Path, table: pd.DataFrame, name: str) -> pd.Series:
    """A column of mostly numbers is numeric; a stray word must not make it categories."""
    filled = table[name][~table[name].str.lower().isin(UNKNOWN)]
    if filled.str.fullmatch(r"[-+]?[\d.,]+").mean() > 0.5:
        return to_numbers(path, table, name)
    return table[name].str.casefold()


def _rows(table: pd.DataFrame, columns: dict[str, pd.Series]) -> list[dict[str, Any]]:
    """Each row's values by name, without the empty ones."""
    rows = pd.DataFrame(columns, table.index).to_dict("index").values()
    return [{name: v for name, v in row.items() if v != "" and pd.notna(v)} for row in rows]
