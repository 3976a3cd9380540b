"""How heavy the lids are, against this driver's rested self.

Awake people differ more in how they blink than one person does between awake and sleepy, so the
model's score alone would nag some drivers all day. Its numbers are in `thresholds`.
"""

from collections import deque
from operator import sub

from edgedrowsy.camera.timeline import SLACK_S
from edgedrowsy.driver import thresholds as th
from edgedrowsy.records import HeavyLids


class Heaviness:
    def __init__(self, rested_share: float | None, many_closures: float) -> None:
        """`rested_share` is from the most rested start of this driver's earlier drives."""
        self.rested_share, self._many_closures = rested_share, many_closures
        self._lids = self._top = 1.0  # Smoothed, and where they have lately stood.
        self._shut_s, self._counted = 0.0, False  # Of the present dip.
        self._drove_at: float | None = None
        self._set_off(0.0)

    def _set_off(self, now: float) -> None:
        self.value: HeavyLids | None = HeavyLids(0.0, 0)  # None during a rest.
        self._seen_s = self._heavy_s = self._closures = self._learnt_s = self._start_share = 0.0
        self._totals = deque([(now, 0.0, 0.0, 0.0)])  # Each second's time, and the first three.
        self._limit = self._bounded(th.FIRST_LIMIT)

    def _bounded(self, limit: float) -> float:
        if self.rested_share is not None:
            limit = min(limit, th.RISE_OVER_RESTED * self.rested_share)
        return max(limit, th.LOWEST_LIMIT)

    def advance(self, now: float, standing: bool, moving: bool) -> HeavyLids | None:
        """Call it on every frame, before `see`. Returns `value`."""
        if self._drove_at is None:
            self._drove_at = now
        if now - self._drove_at > th.REST_S - SLACK_S:
            self._set_off(now)
            if standing:
                self.value = None
        if not standing:
            self._drove_at = now
        if now - self._totals[-1][0] > 1 - SLACK_S:
            self._sum_up(now, moving)
        return self.value

    def see(self, lids: tuple[float, float], excused: bool, frame_s: float) -> None:
        self._seen_s += frame_s
        if excused:
            return
        wider = lids[0] if lids[0] > lids[1] else lids[1]
        level = self._lids + (wider - self._lids) * frame_s / (frame_s + th.HEAVY_LAG_S)
        top = self._top - th.TOP_SINKS * frame_s
        top = level if level > top else top
        top = 1.0 if top > 1 else top if top > th.LOWEST_TOP else th.LOWEST_TOP
        self._lids, self._top = level, top
        self._shut_s = self._shut_s + frame_s if wider < th.SHUT_OPENNESS else 0.0
        if level >= th.HEAVY_LEVEL * top:
            self._counted = False
            return
        self._heavy_s += frame_s
        if self._shut_s > th.CLOSURE_S - SLACK_S and not self._counted:
            self._closures, self._counted = self._closures + 1, True

    def _sum_up(self, now: float, moving: bool) -> None:
        totals, lesson_s = self._totals, self._seen_s - self._totals[-1][1]
        totals.append((now, self._seen_s, self._heavy_s, self._closures))
        while now - totals[0][0] > th.HEAVY_WINDOW_S + 0.5:
            totals.popleft()
        _, seen_s, heavy_s, closures = map(sub, totals[-1], totals[0])
        share = heavy_s / max(seen_s, th.HEAVY_LEAST_SEEN_S)
        rested = share < th.FIRST_LIMIT and closures < self._many_closures
        if moving and rested and self._learnt_s < th.START_S:
            self._learn(share, lesson_s)
        self.value = HeavyLids(share / self._limit, int(closures))

    def _learn(self, share: float, seconds: float) -> None:
        """Never from lids that are already heavy, so that a drowsy start hides nothing."""
        self._learnt_s += seconds
        self._start_share = start = max(self._start_share, share)
        if self._learnt_s >= th.START_S:
            self._limit = self._bounded(th.RISE_OVER_START * start)
            self.rested_share = (
                start if self.rested_share is None else min(self.rested_share, start)
            )
