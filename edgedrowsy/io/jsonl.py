"""Writes one `State` a line."""

import json
from typing import TextIO

from edgedrowsy.state import State

FORMAT_VERSION = 1


def write_state(file: TextIO, state: State) -> None:
    """One write a line, so that an interrupt never leaves half of one."""
    file.write(json.dumps({**state.to_dict(), "format_version": FORMAT_VERSION}) + "\n")
