"""Why the lids are where they are: learnt from how the eyes look, and how the face moves meanwhile.

One frame can hardly tell a look down from shut eyes. But a sleeper's face keeps its shape, whatever
shakes it, and that of someone who talks, laughs or yawns does not.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from operator import add, mul
from statistics import fmean
from typing import Any

from edgedrowsy.errors import ModelError
from edgedrowsy.records import EyeState, Measurement

STATES = EyeState.OPEN, EyeState.LOWERED, EyeState.NARROWED, EyeState.SHUT  # As the nets list them.
_MEMORY_S = 1.5  # So that a talker who falls asleep is soon a sleeper.
_LOOKS_MEMORY_S = 0.4
_LEAST_CHANCE, _LEAST_STIR = 1e-3, 0.01
# Logits by which another state must lead to replace the present one. Shut is the first guess, so
# it has no lead until it has lasted; from then on a nod must not turn a sleeper into a reader.
_SETTLED, _ASLEEP, _ASLEEP_AFTER_S = 1.0, 3.0, 1.1
_OPEN, _LOWERED, _NARROWED, _SHUT = STATES


class Spell:
    """A short history of the face, since the lids went down."""

    def __init__(self) -> None:
        self._looks = [0.0] * 3  # Each other look's log odds against shut.
        self._openness = self._mouth = self._seen_s = 0.0
        self._moves: deque[tuple[float, ...]] = deque()

    def add(self, seen: Measurement, openness: float, now: float, frame_s: float) -> None:
        assert seen.looks is not None
        assert seen.face is not None
        self._seen_s = min(self._seen_s + frame_s + 1e-6, _LOOKS_MEMORY_S)
        gain = min((frame_s + 1e-6) / self._seen_s, 1.0)
        *others, shut = (chance + _LEAST_CHANCE for chance in seen.looks)
        for index, chance in enumerate(others):
            self._looks[index] += gain * (math.log(chance / shut) - self._looks[index])
        self._openness += gain * (openness - self._openness)
        self._mouth = seen.mouth or 0.0
        if seen.stir is not None:
            face, (right, left) = seen.face, seen.face.eyes
            x, y = ((right[axis] + left[axis]) / max(*face.box[2:], 1.0) for axis in (0, 1))
            stirs = (math.log(stir + _LEAST_STIR) + 2 for stir in seen.stir)
            self._moves.append((now, *stirs, self._mouth, face.yaw, face.pitch, x, y))
        while self._moves and self._moves[0][0] < now - _MEMORY_S:
            self._moves.popleft()

    def looks(self) -> list[float]:
        return [*(odds / 3 for odds in self._looks), 3 * self._openness]

    def movement(self) -> list[float]:
        if len(self._moves) < 2:
            return [10 * self._mouth, *[0.0] * 10]
        times, *stirs, mouth, yaw, pitch, x, y = zip(*self._moves, strict=True)
        seconds, levels = times[-1] - times[0], [fmean(stir) for stir in stirs]
        return [
            10 * fmean(mouth),
            min(seconds, 1.0),
            *levels,
            2 * math.sqrt(fmean([(stir - levels[0]) ** 2 for stir in stirs[0]])),
            # A jaw that only sags, or a head that only lolls, goes one way.
            math.log1p(100 * (_path(mouth) - abs(mouth[-1] - mouth[0])) / seconds),
            math.log1p(0.3 * (_path(yaw) - abs(yaw[-1] - yaw[0])) / seconds),
            math.log1p(0.3 * (max(yaw) - min(yaw))),
            math.log1p(0.3 * _path(pitch) / seconds),
            math.log1p(
                60 * math.hypot(_jolts(x), _jolts(y))
            ),  # The vehicle's, which blur the face.
        ]


def _jolts(places: Sequence[float]) -> float:
    steps = [after - before for before, after in pairwise(places)]
    return _path(steps) / max(len(steps) - 1, 1)


def _path(values: Sequence[float]) -> float:
    return sum(abs(after - before) for before, after in pairwise(values))


class EyeStateNet:
    """Two small nets, whose logits add up: one for the looks, and one for the movement."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._looks, self._movement = weights["looks"], weights["movement"]

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "EyeStateNet | None":
        """It is fitted to one eye net, so it lives in that net's manifest, if it has one."""
        if "eye_state" not in settings:
            return None
        with suppress(KeyError, TypeError, ValueError):
            net = cls(settings["eye_state"])
            if len(net.logits(Spell())) == len(STATES):
                return net
        raise ModelError("eyelids.json is damaged: its eye_state is not a net")

    def logits(self, spell: Spell) -> list[float]:
        parts = _run(self._looks, spell.looks()), _run(self._movement, spell.movement())
        return list(map(add, *parts))


def _run(weights: Sequence[Any], inputs: Sequence[float]) -> list[float]:
    hidden, hidden_bias, readout, bias = weights
    return _layer(readout, bias, list(map(math.tanh, _layer(hidden, hidden_bias, inputs))))


def _layer(rows: Sequence[Any], biases: Sequence[float], inputs: Sequence[float]) -> list[float]:
    return [sum(map(mul, row, inputs), bias) for row, bias in zip(rows, biases, strict=True)]


class EyeStates:
    """One driver's. Without a net, or the eye net's looks, lids that are down are shut."""

    def __init__(self, net: EyeStateNet | None) -> None:
        self._net, self._spell = net, Spell()
        self._state, self._judged_at, self._awake_at = _OPEN, -math.inf, 0.0

    def up(self, looks: Sequence[float] | None) -> EyeState:
        """For lids that are not even drooping, which needs no history."""
        if looks is None or looks[0] > 0.5:
            return _OPEN
        return _LOWERED if looks[1] > 0.5 else _NARROWED if looks[2] > 0.5 else _OPEN

    def down(
        self, seen: Measurement, openness: float, now: float, frame_s: float, begins: bool
    ) -> EyeState:
        """`begins` says that the lids have only now gone down."""
        if self._net is None or seen.looks is None or seen.face is None:
            return _SHUT
        if begins:
            self._spell, self._judged_at = Spell(), -math.inf
        self._spell.add(seen, openness, now, frame_s)
        if seen.stir is not None or now - self._judged_at > 0.11:
            logits, self._judged_at = self._net.logits(self._spell), now
            if begins or self._state is not _SHUT:
                self._awake_at, lead = now, _SETTLED * (not begins)
            else:
                lead = _ASLEEP * (now - self._awake_at > _ASLEEP_AFTER_S)
            logits[STATES.index(self._state)] += lead
            self._state = STATES[logits.index(max(logits))]
        return self._state
