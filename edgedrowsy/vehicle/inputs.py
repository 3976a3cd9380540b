"""What a vehicle tells the monitor: its speed, and who drives."""

import logging
import math
import time

from edgedrowsy.driver.roster import check_id

SPEED_LIFE_S = 2.0


class Complaints:
    """Logs each new trouble once, however often it is met."""

    def __init__(self) -> None:
        self._trouble: str | None = None

    def __call__(self, trouble: str | None) -> None:
        if trouble and trouble != self._trouble:
            logging.getLogger("edgedrowsy").warning(trouble)
        self._trouble = trouble


class Inputs:
    def __init__(self) -> None:
        self._speeds: dict[int, tuple[float, float]] = {}
        self._bad_id = Complaints()
        self.driver: str | None = None  # The newest id heard; "" once told that nobody is known.

    @property
    def speed_kmh(self) -> float | None:
        """For `Monitor.update`; None once it is 2 s old.

        Of several senders the fastest counts, since a wrong 0 would mute the alerts.
        """
        oldest = time.monotonic() - SPEED_LIFE_S
        fresh = (speed_kmh for speed_kmh, at in list(self._speeds.values()) if at > oldest)
        return max(fresh, key=abs, default=None)

    def hear_speed(self, speed_kmh: float | None, sender: int = 0) -> None:
        if speed_kmh is None or not math.isfinite(speed_kmh):
            self._speeds.pop(sender, None)
        else:
            self._speeds[sender] = speed_kmh, time.monotonic()

    def hear_driver(self, driver: str) -> None:
        try:
            self.driver = check_id(driver.strip() or None) or ""
        except ValueError as error:
            self._bad_id(f"the driver now has no id: {error}")
            self.driver = ""
