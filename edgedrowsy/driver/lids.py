"""One driver's lids over time: openness, blinks and closures."""

from copy import copy

from edgedrowsy.camera.timeline import FAULT_S, LONGEST_INTERVAL_S, SLACK_S
from edgedrowsy.driver import thresholds as th
from edgedrowsy.driver.baseline import Baseline
from edgedrowsy.driver.calibration import Calibration
from edgedrowsy.driver.closures import ClosureTimer, Spell
from edgedrowsy.driver.dips import Dip, DipFinder
from edgedrowsy.driver.life import LifeSigns
from edgedrowsy.records import Cause, Event, EventKind

Events = tuple[Event, ...]


class Lids:
    def __init__(self, calibration: Calibration) -> None:
        self.baseline, self.life = Baseline(calibration), LifeSigns()
        self.closure = ClosureTimer(th.SHUT_OPENNESS, th.CLOSURE_S)
        self.droop = ClosureTimer(th.DROOP_OPENNESS, th.DROOP_S)
        self.openness, self.up = 1.0, True  # When last seen; up is neither shut nor drooping.
        self.covered = False  # The pupils are.
        self.excused = False  # They last went down to look, laugh or yawn.
        self._excused_since = self._excused_at = 0.0
        self._dips = DipFinder()
        self._vouched, self._vouched_until = (0.0, 1.0), -1.0  # A low blink's floor and range.
        self._low_blink_at = -th.HELD_S
        self._reported_to, self._deepest = -1.0, 1.0
        self._spell: Spell | None = None
        self._drooped = False

    def see(self, pair: tuple[float, float], own_net: bool, now: float, frame_s: float) -> Events:
        """The more open eye decides, so a wink is no closure. Returns what has just ended."""
        narrower, distance = pair if pair[0] < pair[1] else (pair[1], pair[0])
        if narrower < 0:
            narrower, distance = 0.0, max(distance, 0.0)
        baseline, closure = self.baseline, self.closure
        self.openness = openness = baseline.openness(distance, own_net)
        if now < self._vouched_until:  # Lids that blink are open, however low they stand.
            openness = max(openness, (distance - self._vouched[0]) / self._vouched[1])
        self.droop.level = th.RECOVERED_OPENNESS if self._drooped else th.DROOP_OPENNESS
        self.up, self.covered = openness >= self.droop.level, openness < th.SHUT_OPENNESS
        closed, drooped = (
            closure.see(openness, now, frame_s),
            self.droop.see(openness, now, frame_s),
        )
        if closed or drooped:
            self._keep(closed, drooped)
        dip = self._dips.update(distance, narrower, baseline.range, now)
        if dip is not None:
            self._learn(dip, now)
        if closure.since is not None:
            self._deepest = min(self._deepest, openness)
        elif self.up:
            baseline.learn_open(distance, now)
        # A full blink is both a dip and a shut spell, a partial one only a dip, and a slow one only
        # a spell. Each is reported once.
        if (
            dip
            and dip.blink
            and not self._drooped
            and self.openness >= th.SHUT_OPENNESS
            and closure.shut_s < th.SURELY_SHUT_S
        ):
            return self._finish_spell(closures_only=True) + self._report(dip.start, dip.end)
        return () if self._spell is None or self._dips.start is not None else self._finish_spell()

    def excuse(self, awake: bool, now: float, microsleep_s: float) -> None:
        """Say whether lids that are down belong to someone awake.

        If so they raise no alert and take none further. The time up to a microsleep still counts,
        so a sleeper who was mistaken for a moment is warned as soon as that ends.
        """
        if not (awake and self.excused and now - self._excused_at < FAULT_S):
            self._excused_since = now
        self.excused, self._excused_at = awake, now
        self.closure.excuse(awake, microsleep_s)
        self.droop.excuse(awake, microsleep_s)

    def _learn(self, dip: Dip, now: float) -> None:
        baseline = self.baseline
        self.life.lids_moved()
        if baseline.is_mark(dip.trough):
            return
        if dip.blink:
            baseline.learn_blink(dip.trough, now)
        if dip.level is not None:
            baseline.learn_sure_blink(dip.level)
            openness = (dip.level - baseline.shut) / baseline.range
            again, self._low_blink_at = now - self._low_blink_at < th.HELD_S, now
            # Overruling lids that read as shut takes two.
            if openness >= th.LOWEST_LESSON:
                self._low_blink_at = -th.HELD_S
            elif again or openness > th.SHUT_OPENNESS:
                half = 0.5 * (dip.level - dip.trough)  # It says nothing for lids that stay lower.
                self._vouched = dip.level - half, half
                self._vouched_until = now + th.SURE_BLINK_VOUCHES_S

    def miss(self, now: float, moving: bool, upright: bool, sank: bool) -> Events:
        """The eyes are not seen. If they were shut and the head is not up, it has slumped."""
        # A head that is leaving the picture changes shape, so a last moment's verdict is void.
        if self.excused and self._excused_at - self._excused_since < th.CLOSURE_S:
            self.excused = False
            self.closure.excuse(False, 0.0)
            self.droop.excuse(False, 0.0)
        spells = []
        for timer in self.closure, self.droop:
            fresh = moving and not (timer.open_s or self.excused) and timer.doubt_s < FAULT_S
            slumped = not upright and (timer.alerted or (fresh and (timer.established or sank)))
            spell = timer.miss(now, slumped)
            if not (moving or timer.alerted) and timer.doubt_s > LONGEST_INTERVAL_S:
                spell = timer.end()  # Or it would become an emergency on driving off.
            spells.append(spell)
        self._keep(*spells)
        return self._finish_spell()

    def skip(self, now: float, gap_s: float) -> Events:
        """No frames came. That tells nothing new, so only a closure under alert runs on."""
        if gap_s > th.LONGEST_SILENCE_S:
            return self.forget()
        self._keep(*(timer.miss(now, timer.alerted) for timer in (self.closure, self.droop)))
        return self._finish_spell()

    def forget(self) -> Events:
        """Whoever had their eyes shut is no longer there."""
        self._keep(self.closure.end(), self.droop.end())
        return self._finish_spell()

    def fork(self) -> "Lids":
        """A copy that may `miss`, `skip` or `forget` without changing this one."""
        other = copy(self)
        other.closure, other.droop, other.life = (
            copy(self.closure),
            copy(self.droop),
            copy(self.life),
        )
        return other

    def _keep(self, closure: Spell | None, droop: Spell | None) -> None:
        """A droop that has counted as shut is one closure, whatever the lids did within it."""
        if not self._drooped:
            self._spell = closure or self._spell
        elif droop is not None:
            self._spell = Spell(max(droop.start, self._reported_to), droop.end)
            self._drooped = False

    def shut(self, seen: bool, alert_from_s: float) -> tuple[float, Cause]:
        """How long the eyes count as shut, and why. Only shut eyes may begin an alert."""
        closure, droop = self.closure, self.droop
        shut_s, droop_s = (
            timer.shut_s
            if timer.alerted or not (timer.open_s or timer.doubt_s or self.excused)
            else 0.0
            for timer in (closure, droop)
        )
        cause = Cause.EYES_SHUT
        closure.alerted |= shut_s > alert_from_s - SLACK_S
        # Lids that rise only to a droop do not end an alert. All lids droop a moment as they close.
        if droop_s > shut_s + th.CLOSURE_S and (droop.alerted or droop_s > th.DROOP_S - SLACK_S):
            shut_s, cause, self._drooped = droop_s, Cause.LIDS_DROOPING, True
        droop.alerted |= droop.since is not None and shut_s > alert_from_s - SLACK_S
        return shut_s, cause if seen else Cause.LOST_WHILE_SHUT

    def relative(self, pair: tuple[float, float]) -> tuple[float, float]:
        """The temporal model's input."""
        baseline, most = self.baseline, th.WIDEST_RELATIVE
        floor = baseline.shut if self.closure.shut_s > th.SURELY_SHUT_S else 0.0
        scale = baseline.shut + baseline.range - floor
        right, left = (pair[0] - floor) / scale, (pair[1] - floor) / scale
        return (
            0.0 if right < 0 else right if right < most else most,
            0.0 if left < 0 else left if left < most else most,
        )

    def _finish_spell(self, closures_only: bool = False) -> Events:
        if self._spell is None:
            return ()
        (start, end, wavered, excused), hovered = (
            self._spell,
            self._deepest > th.FULL_BLINK_OPENNESS,
        )
        self._spell, self._deepest = None, 1.0
        if end - start < th.SURELY_SHUT_S and start < self._reported_to:
            start = self._reported_to  # Blinks in quick succession, some of them reported.
        if (wavered and hovered) or (end - start < th.CLOSURE_S and (closures_only or hovered)):
            return ()
        self.life.lids_moved()
        return () if excused and end - start > th.CLOSURE_S - SLACK_S else self._report(start, end)

    def _report(self, start: float, end: float) -> Events:
        if end - start > th.CLOSURE_S - SLACK_S:
            self._reported_to = end
            return (Event(EventKind.CLOSURE, start, end),)
        if start <= self._reported_to or end <= start:
            return ()
        self._reported_to = end
        return (Event(EventKind.BLINK, start, end),)
