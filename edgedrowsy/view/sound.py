"""Warns aloud: the graver the alert, the higher and quicker its beeps."""

import numpy as np
import pygame

from edgedrowsy.state import Alert

_RATE = 22050

# Gravest first: the pitch in Hz, the number of beeps, their length, and the time until they repeat.
_TONES = {
    Alert.UNRESPONSIVE: (1760, 4, 0.08, 0.65),
    Alert.SLEEP: (1400, 3, 0.1, 0.8),
    Alert.MICROSLEEP: (1100, 2, 0.14, 1.0),
    Alert.DISTRACTED: (880, 2, 0.1, 2.0),
    Alert.DROWSY: (660, 3, 0.25, 120.0),
    Alert.UNAVAILABLE: (440, 1, 0.4, 300.0),
}


def _beeps(pitch_hz: float, count: int, length_s: float) -> pygame.mixer.Sound:
    time = np.arange(round(length_s * _RATE)) / _RATE
    beep = np.sin(2 * np.pi * pitch_hz * time) * np.minimum(100 * np.minimum(time, time[::-1]), 1)
    samples = np.tile(np.r_[beep, np.zeros(len(beep) * 2 // 3)], count)
    return pygame.mixer.Sound(buffer=(28000 * samples).astype(np.int16).tobytes())


class Alarm:
    def __init__(self) -> None:
        try:
            pygame.mixer.init(_RATE, -16, 1, allowedchanges=0)
        except pygame.error as error:
            raise OSError(f"cannot play sound: {error}") from None
        self._sounds = {alert: _beeps(*tone[:3]) for alert, tone in _TONES.items()}
        self._due: dict[Alert, float] = {}

    def update(self, alerts: frozenset[Alert], time: float) -> Alert | None:
        """Returns the alert whose sound starts now."""
        self._due = {alert: self._due.get(alert, time) for alert in _TONES if alert in alerts}
        gravest = next(iter(self._due), None)
        if gravest is None or time < self._due[gravest]:
            return None
        self._due[gravest] = time + _TONES[gravest][3]
        pygame.mixer.Channel(0).play(self._sounds[gravest])
        return gravest

    def close(self) -> None:
        pygame.mixer.quit()
