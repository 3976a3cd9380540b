"""Each set's sources.csv: where its pictures and labels came from, and on what terms."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from edgedrowsy.errors import DataError
from edgedrowsy.lab.data.tables import read_table, refuse
from edgedrowsy.runtime.provenance import Source

FILE = "sources.csv"
_YES, _NO = ("yes", "true", "1"), ("no", "false", "0")


def read(*folders: Path) -> list[Source]:
    """A folder that says nothing is not open."""
    return list(dict.fromkeys(source for folder in folders for source in _read(folder)))


def _read(folder: Path) -> list[Source]:
    unstated = [Source(f"The folder {folder.absolute().name}")]
    if not (path := folder / FILE).exists():
        return unstated
    table = read_table(path, ("name", "terms", "open"))
    is_open = table["open"].str.lower()
    refuse(path, table, "open", ~is_open.isin(_YES + _NO), "is not yes or no")
    table = table.assign(credit=table.get("credit", ""), open=is_open.isin(_YES))
    return [Source(**row) for row in table[list(Source._fields)].to_dict("records")] or unstated


def write(folder: Path, sources: Iterable[Source]) -> None:
    table = pd.DataFrame(list(dict.fromkeys(sources)), columns=Source._fields)
    table["open"] = table["open"].map({True: "yes", False: "no"})
    table.to_csv(folder / FILE, index=False)


def require_open(sources: Iterable[Source]) -> None:
    if closed := [
        f"{source.name} (terms: {source.terms})" for source in sources if not source.open
    ]:
        raise DataError(
            f"only open data may be used, and no {FILE} says that of: {'; '.join(closed)}"
        )
