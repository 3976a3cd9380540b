"""A calibration file that is loaded at the start, and saved as the drive goes on."""

from pathlib import Path

from edgedrowsy import Calibration
from edgedrowsy.io.background import complain
from edgedrowsy.io.finding import printable

_START = b'{"format_version":'


class KeptCalibration:
    """No trouble with the file stops the monitoring, which can learn the driver afresh."""

    def __init__(self, path: Path) -> None:
        self.stored: Calibration | None = None
        self._path, self._writable = path, True
        try:
            self.stored = Calibration.load(path)
        except FileNotFoundError:
            pass  # The first run makes it.
        except (OSError, ValueError, TypeError) as error:
            self._writable = not isinstance(error, OSError) and _is_cut(path)
            fate = "will be replaced" if self._writable else "is left as it is"
            complain(f"{printable(error)}. Starting without it; the file {fate}.")

    def save(self, calibration: Calibration) -> None:
        try:
            if not self._writable:
                raise OSError("it is not a calibration that this release can read")
            if calibration != self.stored:
                calibration.save(self._path)
        except OSError as error:
            raise OSError(f"{printable(self._path)}: {error.strerror or error}") from None
        self.stored = calibration


def _is_cut(path: Path) -> bool:
    """Whether it is what a power cut leaves of a calibration: its start, or zeros."""
    with path.open("rb") as file:
        text = b"".join(file.read(4096).replace(b"\0", b"").split())
        return _START.startswith(text[: len(_START)]) and b"}" not in text and not file.read(1)
