"""`run --calibration`: a file that is loaded at the start, and saved as the drive goes on."""

from pathlib import Path

from edgedrowsy import Calibration, Monitor, State, VideoFrame
from edgedrowsy.cli.background import Background, complain
from edgedrowsy.io.finding import printable

_SAVE_EVERY_S = 60.0  # A vehicle's power may go without a shutdown.
_START = b'{"format_version":'


class KeptCalibration:
    """No trouble with the file stops the monitoring, which can learn the driver afresh."""

    def __init__(self, path: Path) -> None:
        self.stored: Calibration | None = None
        self._path, self._writable, self._save_at = path, True, _SAVE_EVERY_S
        try:
            self.stored = Calibration.load(path)
        except FileNotFoundError:
            pass  # The first run makes it.
        except (OSError, ValueError, TypeError) as error:
            self._writable = not isinstance(error, OSError) and _is_cut(path)
            fate = "will be replaced" if self._writable else "is left as it is"
            complain(f"{printable(error)}. Starting without it; the file {fate}.")

    def writer(self) -> Background[Calibration]:
        self._writer = Background[Calibration](
            printable(self._path), self._save, True, retries=True
        )
        return self._writer

    def _save(self, calibration: Calibration) -> None:
        if not self._writable:
            raise OSError("it is not a calibration that this release can read")
        calibration.save(self._path)

    def keep(
        self, monitor: Monitor, frame: VideoFrame | None = None, _: State | None = None
    ) -> None:
        """With a frame, only now and then."""
        if frame is None or frame.time >= self._save_at:
            self._save_at = (frame.time if frame else 0.0) + _SAVE_EVERY_S
            self._writer.put(monitor.calibration)


def _is_cut(path: Path) -> bool:
    """Whether it is what a power cut leaves of a calibration: its start, or zeros."""
    with path.open("rb") as file:
        text = b"".join(file.read(4096).replace(b"\0", b"").split())
        return _START.startswith(text[: len(_START)]) and b"}" not in text and not file.read(1)
