"""Who drives, and their calibrations from one run to the next."""

import json
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from edgedrowsy import Calibration, Monitor, State
from edgedrowsy.cli.kept_calibration import KeptCalibration
from edgedrowsy.driver.roster import check_id
from edgedrowsy.driver.thresholds import REST_S
from edgedrowsy.files import write_atomically
from edgedrowsy.io.background import Background

FORMAT_VERSION = 1
_SAVE_EVERY_S = 60.0  # A vehicle's power may go without a shutdown.
_CURRENT = "@current.json"  # An id's own @ is quoted.

_Snapshot = tuple[str | None, dict[str, Calibration], Calibration]


class Shift:
    def __init__(
        self, monitor: Monitor, anonymous: KeptCalibration | None, folder: Path | None
    ) -> None:
        """`anonymous` serves while no id is set, and `folder` holds a file for each id."""
        self._monitor, self._anonymous, self._folder = monitor, anonymous, folder
        self._files: dict[str, KeptCalibration] = {}
        self._driver: str | None = None
        self._saved_at = 0.0
        self.writer = Background("the calibration", self._save, True, retries=True)

    def resumed(self) -> str | None:
        """Who drove before a restart. After a rest, it may be anyone."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            current = json.loads((self._folder / _CURRENT).read_bytes()) if self._folder else {}
            if 0 <= time.time() - current["unix_time"] < REST_S:
                return check_id(current["driver"])
        return None

    def sign_in(self, driver: str | None) -> None:
        stored = None
        if check_id(driver) and driver and self._folder and driver not in self._monitor.drivers:
            stored = self._file(driver).stored
        self._monitor.set_driver(driver, stored)

    def _file(self, driver: str) -> KeptCalibration:
        assert self._folder is not None
        if driver not in self._files:
            self._files[driver] = KeptCalibration(self._folder / f"{quote(driver, safe='')}.json")
        return self._files[driver]

    def add(self, state: State) -> None:
        if state.driver != self._driver or abs(state.time - self._saved_at) >= _SAVE_EVERY_S:
            self._driver, self._saved_at = state.driver, state.time
            self.keep()

    def keep(self) -> None:
        if self._anonymous or self._folder:
            self.writer.put((self._driver, self._monitor.drivers, self._monitor.calibration))

    def _save(self, snapshot: _Snapshot) -> None:
        driver, known, calibration = snapshot
        if self._anonymous and driver is None:
            self._anonymous.save(calibration)
        if self._folder:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            current = {"format_version": FORMAT_VERSION, "driver": driver, "unix_time": time.time()}
            write_atomically(self._folder / _CURRENT, json.dumps(current).encode())
            for each, learnt in known.items():
                try:
                    self._file(each).save(learnt)
                except OSError as error:  # One driver's file must not cost the others theirs.
                    self.writer.fail(error)
