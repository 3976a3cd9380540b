"""Your own eye tracker instead of our vision: python examples/own_eye_tracker.py"""

from edgedrowsy import Monitor
from edgedrowsy.eyes import UNITS_PER_ASPECT_RATIO


def eye_aspect_ratio(time: float) -> float:
    """Stands for your tracker: a blink every 4 s, then sleep. Its shut eyes do not read 0."""
    return 0.1 if time % 4 > 3.85 or time >= 21 else 0.3


with Monitor() as monitor:
    for frame in range(25 * 30):
        distance = UNITS_PER_ASPECT_RATIO * eye_aspect_ratio(frame / 30)
        state = monitor.update_eyelids(distance, distance, frame / 30)  # None for an unseen eye.
        if state.raised:
            print(f"{state.time:.2f}", *sorted(state.alerts))
