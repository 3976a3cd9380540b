"""Which eyes count. One that never blinks, from a palsy or because it is artificial, does not."""

from edgedrowsy.driver import thresholds as th
from edgedrowsy.records import Looks


class Pair:
    def __init__(self) -> None:
        self._right = self._left = self._at = 0.0  # Where each lid stood before the present dip.
        self._since: float | None = None
        self._drops = 0.0, 0.0  # How far each has dropped in it.
        self._lone, self._lone_since = 0, 0.0  # Blinks by the right eye alone; negative: the left.
        self._only = 0  # 1 while only the right eye counts, and -1 while only the left does.

    def choose(
        self, right: float | None, left: float | None, now: float
    ) -> tuple[float, float] | None:
        """Both distances. An eye that is unseen, or does not count, copies the other."""
        if right is not None and not th.LOWEST_READING < right < th.WIDEST_READING:
            right = None
        if left is not None and not th.LOWEST_READING < left < th.WIDEST_READING:
            left = None
        if right is not None and left is not None:
            self._watch(right, left, now)
        if self._only > 0 or (left is None and not self._only):
            left = right
        elif self._only or right is None:
            right = left
        return None if right is None or left is None else (right, left)

    def counted(self, looks: Looks | None) -> Looks | None:
        """Both eyes' mean looks, less those of an eye that stays open and does not count."""
        if looks is None or not self._only or looks[0] < 0.4:
            return looks
        up, lowered, narrowed, shut = looks
        return 2 * max(up - 0.5, 0.0), 2 * lowered, 2 * narrowed, 2 * shut

    def _watch(self, right: float, left: float, now: float) -> None:
        elapsed_s, self._at = now - self._at, now
        right_drop, left_drop = self._right - right, self._left - left
        if (right_drop > th.LEAST_DROP and right_drop > th.DIP_DEPTH * self._right) or (
            left_drop > th.LEAST_DROP and left_drop > th.DIP_DEPTH * self._left
        ):
            if self._since is None:
                self._since, self._drops = now - 0.5 * elapsed_s, (0.0, 0.0)
            self._drops = max(self._drops[0], right_drop), max(self._drops[1], left_drop)
            if now - self._since > th.CLOSURE_S:  # A wink, a squint or sleep.
                self._count(now, blink=False)
                self._right, self._left = right, left
            return
        if self._since is not None:
            self._count(now, blink=th.SURE_BLINK_S < now - self._since < 2 * th.CLOSURE_S)
        gain = elapsed_s / (elapsed_s + th.DIP_FORGET_S)
        self._right -= gain * right_drop
        self._left -= gain * left_drop

    def _count(self, now: float, blink: bool) -> None:
        """An eye counts again as soon as it moves."""
        (right, left), self._since = self._drops, None
        side = (left < th.LONE_BLINK_SHARE * right) - (right < th.LONE_BLINK_SHARE * left)
        if side * self._lone <= 0:
            self._lone, self._lone_since, self._only = 0, now, 0
        self._lone += side * blink
        if abs(self._lone) >= th.LONE_BLINKS and now - self._lone_since > th.LONE_S:
            self._only = side
