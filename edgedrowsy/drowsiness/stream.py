"""Streams a temporal model: each 0.1 s step is encoded once and pushed into a ring pool."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from edgedrowsy.driver.lids import Lids
from edgedrowsy.drowsiness.clock import TICKS_PER_STEP, Resampler
from edgedrowsy.drowsiness.coverage import Coverage
from edgedrowsy.runtime.backends import Backend
from edgedrowsy.runtime.model_folder import Model


class Stream:
    """One camera's share of the temporal model."""

    def __init__(self, camera: int, context_ticks: int, resting: Any = 1.0) -> None:
        self.camera, self.coverage = camera, Coverage()
        self.probabilities: tuple[float, ...] = ()
        self.level = 0
        # Each waiting step: the idle steps before it, the encoder's input, and its weight.
        self.steps: deque[tuple[int, Any, float]] = deque()
        self.idle, self.waiting = 0, False
        self._resampler = Resampler(resting)
        self._context = deque([resting] * context_ticks, maxlen=context_ticks)
        self._ticks = self._seen_ticks = 0  # Within the step being filled.

    def feed(self, lids: Lids, now: float) -> None:
        unseen, values, held = self._resampler.update(self._sample(lids), now)
        if unseen:
            self.coverage.add_unseen(unseen)
            self._skip(unseen, held)
        for value in values:
            self.coverage.add_seen(lids.shut)
            self._seen_ticks += 1
            self._tick(value)

    def _sample(self, lids: Lids) -> Any:
        return lids.relative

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
        while batch := [stream for stream in streams if stream.steps]:
            pushes = []
            for slot, stream in enumerate(batch):
                idle, self._encoder.input[slot], weight = stream.steps.popleft()
                pushes.append((stream.camera, idle, weight))
            self._encoder.run(len(batch))
            self._pools.push(pushes)
        if idlers := [(stream.camera, stream.idle, 0.0) for stream in streams if stream.idle]:
            self._pools.push(idlers)
        self._complete_head_input(streams)
        self._pools.read([stream.camera for stream in streams])
        for stream, row in zip(streams, self._head.run(len(streams)).tolist(), strict=True):
            stream.probabilities, stream.idle, stream.waiting = tuple(row), 0, False
            stream.level = sum([probability >= 0.5 for probability in row])
