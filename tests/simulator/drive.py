"""One made-up drive: a driver, a camera and a clock, and what must hold on every frame of it."""

import random
from collections import deque

import numpy as np

from edgedrowsy import Calibration, Monitor
from simulator.cabin import Person, Scene, replace_nets

RATES = 5, 6, 8, 10, 12, 15, 20, 25, 30, 60, 120
CLOSURES = frozenset({"microsleep", "sleep", "unresponsive"})
_WARNINGS = CLOSURES | {"unavailable"}
BLINKING = "blinking"


class Drive:
    """A story moves the people and calls `play`. With `frames`, it goes through `update`."""

    def __init__(self, seed, frames, rate, keep=False):
        dice = self.dice = random.Random(seed)
        self.frames, self.rate, self.interval = frames, rate, 1 / rate
        self.noise_share = dice.uniform(0.008, 0.025)  # Of the range from shut to open.
        self.floor_share = 0.0 if frames else dice.choice([0.0, dice.uniform(0.3, 0.45)])
        self.cruise_kmh = self.speed_kmh = dice.choice([None, dice.uniform(20, 130)])
        self.t, self.origin, self.serial = 0.0, dice.choice([0.0, -500.0, 1.8e9]), 0
        self.new_driver()
        self.passengers, self.seated_at, self.changes = [], 0.0, 0
        self.states = [] if keep else None
        self.state, self.monitor, self._blink_at = None, None, 1.0
        self._awake, self._awake_s, self._awake_since = deque(), 0.0, 0.0

    def person(self, x, y, height):
        portrait = np.random.default_rng(self.dice.getrandbits(32)).normal(size=(32, 32))
        return Person(x, y, height, portrait.astype(np.float32))

    def new_driver(self):
        dice = self.dice
        self.driver = self.person(dice.uniform(300, 350), dice.uniform(150, 190), 150)
        self.open_level = dice.uniform(3.6, 6.0)

    def start(self, calibration=None):
        self.calibration = calibration or Calibration()
        self.monitor = Monitor(calibration=self.calibration)
        if self.frames:
            replace_nets(self.monitor)

    def blinks(self, t):
        """Whether the driver is in a blink, which is long enough for this camera to catch."""
        if t > self._blink_at + max(0.15, 1.1 * self.interval):
            self._blink_at = t + self.dice.uniform(2.0, 4.0)
        return t >= self._blink_at

    def reading(self, openness):
        share = self.floor_share + (1 - self.floor_share) * openness
        noise = self.dice.gauss(0, self.noise_share * (1 - self.floor_share))
        return max(self.open_level * (share + noise), 0.0)

    def play(self, seconds, lids=BLINKING, awake=None, present=True, picture="live", clock="runs"):
        """Returns (seconds into it, state) for each frame.

        `lids` is an openness, None for hidden eyes, or a function of the time that gives one of
        those or a pair of readings. `awake` overrules what the lids say about the driver.
        `picture` may be "frozen", or "none"; `clock` may be "stopped".
        """
        start, played, stamp = self.t, [], self.origin + self.t
        while self.t - start < seconds:
            step = self.interval * self.dice.uniform(0.95, 1.05)
            if self.rate >= 15 and self.dice.random() < 0.01:  # A dropped frame.
                step *= 2
            self.t += step
            since = self.t - start
            value = float(not self.blinks(self.t)) if lids is BLINKING else lids
            value = value(since) if callable(value) else value
            here = present(since) if callable(present) else present
            if value is None or isinstance(value, tuple):
                eyelids, up = value or (None, None), False
            else:
                eyelids, up = (self.reading(value), self.reading(value)), value > 0.45
            time = self.origin + self.t if clock == "runs" else stamp
            state = self._feed(eyelids, here, picture, time)
            up = up and here and picture != "none" and clock == "runs"
            self._check(state, step, up if awake is None else awake, lids is BLINKING and up)
            played.append((since, state))
        return played

    def _feed(self, eyelids, present, picture, time):
        if picture == "none":
            return self.monitor.update(None, time, speed_kmh=self.speed_kmh)
        if not self.frames:
            eyelids = eyelids if present else (None, None)
            return self.monitor.update_eyelids(*eyelids, time, speed_kmh=self.speed_kmh)
        self.serial += picture == "live"
        self.driver.eyelids = eyelids
        for passenger in self.passengers:
            passenger.eyelids = (self.reading(1.0),) * 2
        scene = Scene([self.driver] * bool(present) + self.passengers, self.serial)
        return self.monitor.update(scene, time, speed_kmh=self.speed_kmh)

    def _check(self, state, step, awake, blinking):
        t, before, self.state = self.t, self.state, state
        if self.states is not None:
            self.states.append(state)

        if awake:
            self._awake.append((t, step))
            self._awake_s += step
        while self._awake and self._awake[0][0] < t - 10:
            self._awake_s -= self._awake.popleft()[1]
        moving = self.speed_kmh is None or self.speed_kmh >= 10
        warned = state.alerts and any(
            alert in _WARNINGS and cause != "warning_ignored"
            for alert, (_, cause) in state.reasons.items()
        )
        if moving and t > 10.5 and self._awake_s < 1 - self.interval:
            assert warned, f"silent at {t:.2f} s: {state}"

        if blinking:
            self._awake_since = t if t - self._awake_at > 0.5 else self._awake_since
            self._awake_at = t
            if t - self._awake_since > 30:
                assert not warned, f"stuck at {t:.2f} s: {state}"

        if state.face and t > self.seated_at and state.status != "camera_fault":
            x, _, width, height = state.face.box
            assert abs(x + width / 2 - self.driver.x) < 20, f"a passenger at {t:.2f} s: {state}"
            assert height == self.driver.height, f"a passenger at {t:.2f} s: {state}"

        was = before.alerts if before else frozenset()
        if state.alerts or was or state.raised or state.cleared or state.muted:
            assert (state.raised, state.cleared) == (state.alerts - was, was - state.alerts)
            assert state.reasons.keys() == state.alerts
            assert not state.muted & state.alerts
            assert not (moving and state.muted)
        if state.events:
            assert not before or state.events != before.events, f"events again at {t:.2f} s"
            self.changes += any(event.kind == "driver_change" for event in state.events)

    _awake_at = -1.0
