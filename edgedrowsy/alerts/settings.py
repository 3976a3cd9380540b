"""Every number of the alert policy."""

from dataclasses import asdict, dataclass

from edgedrowsy import checks


@dataclass(frozen=True, kw_only=True)
class AlertSettings:
    """The closure, distraction and speed figures follow summaries of Euro NCAP's protocol."""

    # Eyes shut for this long. Rested people's slowest blinks stay just under the first.
    microsleep_s: float = 1.0
    sleep_s: float = 3.0
    unresponsive_s: float = 6.0

    # The mean of the 30 s and 60 s probabilities must stay above `drowsy_on` for `drowsy_on_s`.
    # Clearing takes a lower value, so that the alert does not flicker.
    drowsy_on: float = 0.68
    drowsy_on_s: float = 10.0
    drowsy_off: float = 0.6
    drowsy_off_s: float = 10.0
    # The lids must also be this heavy, in multiples of the driver's own limit; 0 asks for nothing.
    drowsy_heaviness: float = 1.0
    drowsy_closures: float = 4.0  # Or close this often in a minute. Rested people do once at most.

    # Mirrors and instruments lie within these angles of the road, or take only a glance.
    away_yaw_deg: float = 30.0
    away_down_deg: float = 20.0
    distracted_s: float = 3.0
    glances_s: float = 10.0  # In total,
    glances_window_s: float = 30.0  # within this long.
    attentive_s: float = 0.5  # Facing the road for less does not end a look away.
    nod_s: float = 0.5  # Lids that are down for less are blinking or nodding, and not looking down.
    hold_s: float = 2.0  # A warning stays on for this long after the gaze is back.
    respond_s: float = 3.0  # A driver whose gaze is not back this long after one is unresponsive.

    unavailable_s: float = 10.0

    # Slower than this, drivers park, queue and look about.
    min_speed_kmh: float = 10.0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if checks.finite(name, value) < 0:
                raise ValueError(f"{name} must not be negative")
        if not 0 < self.microsleep_s <= self.sleep_s <= self.unresponsive_s:
            raise ValueError("need 0 < microsleep_s <= sleep_s <= unresponsive_s")
        if not self.drowsy_off <= self.drowsy_on <= 1:
            raise ValueError("need drowsy_off <= drowsy_on <= 1")
        if not (self.distracted_s > 0 and 0 < self.glances_s <= self.glances_window_s):
            raise ValueError("need 0 < distracted_s, and 0 < glances_s <= glances_window_s")

    def is_moving(self, speed_kmh: float | None) -> bool:
        """An unknown speed counts as moving, and reversing by its magnitude."""
        return speed_kmh is None or abs(speed_kmh) >= self.min_speed_kmh
