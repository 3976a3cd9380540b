"""Reads the CSV tables of a data folder, naming whatever is wrong with them."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from edgedrowsy.errors import DataError
from edgedrowsy.io.csv_text import read_rows, to_number

SPLITS = ("train", "validation", "test")
_VALIDATION_ONE_IN = 12


def read_table(
    path: Path, text: Sequence[str], numbers: Sequence[str] = (), optional: Sequence[str] = ()
) -> pd.DataFrame:
    """`text` and `numbers` columns must be filled in; `optional` numbers are NaN where absent.

    Other columns stay text. The index is the line number.
    """
    try:
        names, rows = read_rows(path, (*text, *numbers))
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise DataError(f"{path} has two columns named {repeated[0]}")
    table = pd.DataFrame(list(rows.values()), list(rows), list(filter(None, names)), dtype=str)
    for name in table:
        garbled = table[name].str.contains("\ufffd", regex=False)
        refuse(path, table, name, garbled, "has a letter that is not UTF-8; save it as CSV UTF-8")
    for name in (*text, *numbers):
        refuse(path, table, name, table[name] == "", "is empty")
    for name in (*numbers, *optional):
        if name not in table:
            table[name] = ""
        values = to_numbers(path, table, name)
        refuse(path, table, name, values.isna() & (name in numbers), "is not a number")
        table[name] = values
    return table


def to_numbers(path: Path, table: pd.DataFrame, column: str) -> pd.Series:
    """NaN where the cell is empty, or says that it is unknown."""
    values = []
    for line, cell in zip(table.index.tolist(), table[column].tolist(), strict=True):
        try:
            values.append(to_number(cell, column))
        except DataError:
            raise DataError(f"{path}, line {line}: {column} '{cell}' is not a number") from None
    return pd.Series(values, table.index, float)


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
