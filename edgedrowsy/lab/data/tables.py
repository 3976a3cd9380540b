"""Reads the CSV tables of a data folder, naming whatever is wrong with them."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from edgedrowsy.errors import DataError

SPLITS = ("train", "validation", "test")
_VALIDATION_ONE_IN = 12


def read_table(
    path: Path, text: Sequence[str], numbers: Sequence[str] = (), optional: Sequence[str] = ()
) -> pd.DataFrame:
    """`text` and `numbers` columns must be filled in; `optional` numbers are NaN where absent.

    Other columns stay text. The index is the line number.
    """
    try:
        # With a header of its own, pandas would rename a repeated column, and shift long rows.
        cells = pd.read_csv(
            path,
            header=None,
            dtype=str,
            encoding="utf-8-sig",
            keep_default_na=False,
            skip_blank_lines=False,
        )
    except (OSError, ValueError) as error:
        reason = str(error).strip()
        raise DataError(f"cannot read {path} as UTF-8 CSV, separated by commas: {reason}") from None
    names = cells.iloc[0].fillna("").str.strip().str.lower()
    table = cells[1:].set_axis(names.tolist(), axis=1).drop(columns="", errors="ignore")
    if repeated := table.columns[table.columns.duplicated()].tolist():
        raise DataError(f"{path} has two columns named {repeated[0]}")
    if missing := [name for name in (*text, *numbers) if name not in table]:
        raise DataError(
            f"{path}: the first line must name the columns, separated by commas; "
            f"missing: {', '.join(missing)}"
        )
    table = table.reset_index(drop=True).fillna("").apply(lambda column: column.str.strip())
    table.index += 2
    table = table[(table != "").any(axis=1)].copy()
    for name in (*text, *numbers):
        refuse(path, table, name, table[name] == "", "is empty")
    for name in (*numbers, *optional):
        if name not in table:
            table[name] = ""
        table[name] = to_numbers(path, table, name)
    return table


def to_numbers(path: Path, table: pd.DataFrame, column: str) -> pd.Series:
    """NaN where the cell is empty."""
    values = pd.to_numeric(table[column], errors="coerce").astype(float)
    refuse(path, table, column, ~np.isfinite(values) & (table[column] != ""), "is not a number")
    return values


def refuse(path: Path, table: pd.DataFrame, column: str, wrong: pd.Series, why: str) -> None:
    """Raise for the first row that `wrong` marks, if there is one."""
    if wrong.any():
        line = wrong.idxmax()
        raise DataError(f"{path}, line {line}: {column} '{table.at[line, column]}' {why}")


def held_out(groups: Iterable[object]) -> np.ndarray:
    """Which training rows serve for validation: a fixed twelfth of the groups."""
    return np.array(
        [zlib.crc32(str(group).encode()) % _VALIDATION_ONE_IN == 0 for group in groups], bool
    )


def select_split(path: Path, table: pd.DataFrame, groups: pd.Series, split: str) -> pd.DataFrame:
    marked = table["split"].str.lower()
    refuse(path, table, "split", ~marked.isin(SPLITS), "is not train, validation or test")
    if not (marked == "validation").any():
        marked = marked.mask((marked == "train") & held_out(groups), "validation")
    if not (marked == split).any():
        raise DataError(f"{path} has no {split} rows")
    return table[marked == split]
