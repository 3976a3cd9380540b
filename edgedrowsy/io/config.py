"""Reads `--config` files and `--set` pairs into one flat table of names and values."""

import difflib
import json
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from edgedrowsy.errors import DataError

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def _name(key: str) -> str:
    return key.strip().replace("-", "_")


def read_file(path: Path) -> dict[str, Any]:
    """Tables only group keys, for the reader's sake."""
    content = path.read_bytes()
    try:
        tables = [tomllib.loads(content.decode(json.detect_encoding(content)))]
    except ValueError as error:
        raise DataError(f"{path} is not TOML in UTF-8: {error}") from None
    flat: dict[str, Any] = {}
    while tables:
        for key, value in tables.pop().items():
            if isinstance(value, dict):
                tables.append(value)
            elif flat.setdefault(_name(key), value) != value:
                raise DataError(f"{path} gives {key} two values")
    return flat


def read_pair(text: str) -> tuple[str, Any]:
    """The value is TOML, or else bare text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise DataError(f"--set takes NAME=VALUE, but {key!r} has no value")
    try:
        return _name(key), tomllib.loads(f"value = {value}")["value"]
    except ValueError:
        return _name(key), value


def refuse_unknown(
    names: Iterable[str], known: Collection[str], where: object, what: str = "setting"
) -> None:
    for name in names:
        if name not in known:
            hint = "".join(
                f"; did you mean {n}?" for n in difflib.get_close_matches(name, known, 1)
            )
            raise DataError(f"{where}: there is no {what} {name!r}{hint}")
