"""Streams a temporal model: each 0.1 s step is encoded once and pushed into a ring pool."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from edgedrowsy.drowsiness.clock import TICKS_PER_STEP, Resampler
from edgedrowsy.drowsiness.coverage import ENOUGH_TICKS, WINDOW_TICKS, Coverage
from edgedrowsy.records import EXCUSED, Behaviour
from edgedrowsy.runtime.backends import Backend, PoolStep
from edgedrowsy.runtime.model_folder import Model


class Stream:
    """One camera's share of the temporal model."""

    def __init__(self, camera: int, context_ticks: int, resting: Any = 1.0) -> None:
        self.camera, self._coverage = camera, Coverage()
        self.probabilities: tuple[float, ...] | None = None
        self.level: int | None = None
        # Each waiting step: the idle steps before it, the encoder's input, and its weight.
        self.steps: deque[tuple[int, Any, float]] = deque()
        self.idle, self.waiting = 0, False
        self._resampler = Resampler(resting)
        self._context = deque([resting] * context_ticks, maxlen=context_ticks)
        self._ticks = self._seen_ticks = 0  # Within the step being filled.

    def feed(self, doing: Behaviour, now: float) -> None:
        """`now` counts from this stream's start.

        Lids that are down to look or laugh have no weight, and later steps recall them as open.
        """
        excused = doing.eye_state in EXCUSED
        lids = (1.0, 1.0) if excused else doing.lids
        unseen, values, held = self._resampler.update(lids and self._sample(lids[0], lids[1]), now)
        self._coverage.add(unseen, len(values), doing.openness, excused)
        if unseen:
            self._skip(unseen, held)
        for value in values:
            self._seen_ticks += not excused
            self._tick(value)

    def read(
        self, silent_s: float = 0.0
    ) -> tuple[float, float, tuple[float, ...] | None, int | None]:
        """Coverage and PERCLOS `silent_s` from now and, if enough was seen, the model's answer."""
        seen, perclos = self._coverage.last_minute(silent_s)
        if seen < ENOUGH_TICKS:
            return seen / WINDOW_TICKS, perclos, None, None
        return seen / WINDOW_TICKS, perclos, self.probabilities, self.level

    def _sample(self, right: float, left: float) -> Any:
        return right if right > left else left

    def _complete_step(self, weight: float) -> None:
        self._queue(list(self._context), weight)

    def _queue(self, context: Any, weight: float) -> None:
        if weight:
            self.steps.append((self.idle, context, weight))
        self.idle, self.waiting = 0 if weight else self.idle + 1, True

    def _tick(self, value: Any) -> None:
        self._context.append(value)
        self._ticks += 1
        if self._ticks == TICKS_PER_STEP:
            self._complete_step(self._seen_ticks / TICKS_PER_STEP)
            self._ticks = self._seen_ticks = 0

    def _skip(self, ticks: int, held: Any) -> None:
        """Unseen steps need no encoder, so even an hour of them passes quickly."""
        while ticks and self._ticks:
            self._tick(held)
            ticks -= 1
        steps, rest = divmod(ticks, TICKS_PER_STEP)
        self.idle += steps
        self.waiting |= steps > 0
        self._context.extend([held] * min(ticks - rest, len(self._context)))
        for _ in range(rest):
            self._tick(held)


class TemporalModel:
    """The encoder, the pools and the head, shared by all cameras and run on them as a batch."""

    def __init__(self, model: Model, backend: Backend, cameras: int) -> None:
        self._encoder, self._head = (
            backend.runner(name, model.graphs[name], cameras)
            for name in ("drowsiness_encoder", "drowsiness_head")
        )
        windows = [(length, cutoff) for length, cutoff in model.settings["windows"]]
        self._pools = backend.pools(self._encoder, self._head, windows)

    def new_stream(self, camera: int) -> Stream:
        self._pools.clear(camera)
        return self._make_stream(camera)

    def _make_stream(self, camera: int) -> Stream:
        return Stream(camera, self._encoder.input.shape[1])

    def _complete_head_input(self, streams: Sequence[Stream]) -> None:
        """The default head reads nothing but the pools."""

    def advance(self, streams: Sequence[Stream]) -> None:
        """Take in the streams' waiting steps, and update their probabilities."""
        batch = streams
        while batch:
            pushes: list[PoolStep] = []
            more = []
            for stream in batch:
                if stream.steps:
                    idle, self._encoder.input[len(pushes)], weight = stream.steps.popleft()
                    pushes.append((stream.camera, idle, weight))
                    if stream.steps:
                        more.append(stream)
            if pushes:
                self._encoder.run(len(pushes))
                self._pools.push(pushes)
            batch = more
        cameras, idlers = [], []
        for stream in streams:
            cameras.append(stream.camera)
            if stream.idle:
                idlers.append((stream.camera, stream.idle, 0.0))
        if idlers:
            self._pools.push(idlers)
        self._complete_head_input(streams)
        self._pools.read(cameras)
        for slot, (a, b, c, d) in enumerate(self._head.run(len(cameras)).tolist()):
            stream = streams[slot]
            stream.probabilities, stream.idle, stream.waiting = (a, b, c, d), 0, False
            stream.level = (a >= 0.5) + (b >= 0.5) + (c >= 0.5) + (d >= 0.5)
