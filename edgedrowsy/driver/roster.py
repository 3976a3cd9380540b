"""The id of whoever drives, and a calibration for each id."""

from edgedrowsy.driver.calibration import Calibration

LONGEST_ID = 64


def check_id(driver: object) -> str | None:
    if driver is not None and not isinstance(driver, str):
        raise TypeError(f"a driver's id must be text or None, not {type(driver).__name__}")
    if driver is not None and not (
        0 < len(driver.encode(errors="replace")) <= LONGEST_ID and driver.isprintable()
    ):
        raise ValueError(f"a driver's id must be printable, and 1 to {LONGEST_ID} bytes in UTF-8")
    return driver


class Roster:
    """Cards and seats do not change hands at the same moment, so an id may cover two faces.

    Each starts from the id's calibration, and the id keeps that of the one who sat longest.
    """

    def __init__(self) -> None:
        self.id: str | None = None
        self.start = Calibration()
        self._earlier: dict[str, Calibration] = {}
        self._longest_s, self._longest = -1.0, self.start

    def leave_seat(self, learnt: Calibration, seconds: float) -> None:
        if seconds > self._longest_s:
            self._longest_s, self._longest = seconds, learnt

    def calibrations(self, learnt: Calibration, seconds: float) -> dict[str, Calibration]:
        """With what has been `learnt` of whoever has now sat for `seconds`."""
        own = learnt if seconds > self._longest_s else self._longest
        return self._earlier | ({} if self.id is None else {self.id: own})

    def sign_in(
        self, driver: str | None, stored: Calibration | None, learnt: Calibration, seconds: float
    ) -> None:
        self._earlier, self.id, self._longest_s = self.calibrations(learnt, seconds), driver, -1.0
        self.start = stored or self._earlier.get(driver or "", Calibration())
