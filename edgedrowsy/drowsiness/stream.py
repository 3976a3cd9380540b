"""Streams a temporal model: each 0.1 s step is encoded once and pushed into a ring pool."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from edgedrowsy import _native
from edgedrowsy.backends import Backend
from edgedrowsy.drowsiness.clock import TICKS_PER_STEP, Resampler
from edgedrowsy.drowsiness.coverage import Coverage
from edgedrowsy.eyes.lids import Lids
from edgedrowsy.model_folder import Model


class Stream:
    """One camera's share of the temporal model."""

    def __init__(self, context_ticks: int, pool: _native.RingPool, memory_steps: int, resting: Any = 1.0) -> None:
        self.pool, self.coverage = pool, Coverage()
        self.probabilities: tuple[float, ...] = ()
        self.steps: deque[tuple[Any, float]] = deque()  # Encoder input and weight.
        self._resampler = Resampler(resting)
        self._context = deque([resting] * context_ticks, maxlen=context_ticks)
        self._memory_steps = memory_steps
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
        self.steps.append((list(self._context), weight))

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
        self.steps.extend([([], 0.0)] * min(steps, self._memory_steps))
        self._context.extend([held] * min(ticks - rest, len(self._context)))
        for _ in range(rest):
            self._tick(held)


class TemporalModel:
    """The encoder and the head, shared by all cameras and run on them as a batch."""

    def __init__(self, model: Model, backend: Backend, cameras: int) -> None:
        self._encoder = backend(model.graphs["drowsiness_encoder"], cameras)
        self._head = backend(model.graphs["drowsiness_head"], cameras)
        self._windows = [(length, cutoff) for length, cutoff in model.settings["windows"]]

    def new_stream(self) -> Stream:
        return Stream(self._encoder.input.shape[1], self._new_pool(), max(self._windows)[0])

    def _new_pool(self) -> _native.RingPool:
        return _native.RingPool(self._encoder.output.shape[1], self._windows)

    def _fill_head(self, stream: Stream, slot: int) -> None:
        stream.pool.read(self._head.input, slot)

    def advance(self, streams: Sequence[Stream]) -> None:
        """Take in the streams' waiting steps, and update their probabilities."""
        encoder, waiting = self._encoder, streams
        while waiting:
            encoded = []
            for stream in waiting:
                while stream.steps:
                    context, weight = stream.steps.popleft()
                    if weight:
                        encoder.input[len(encoded)] = context
                        encoded.append((stream, weight))
                        break
                    stream.pool.push(encoder.output, 0, 0.0)
            if encoded:
                features = encoder.run(len(encoded))
                for slot, (stream, weight) in enumerate(encoded):
                    stream.pool.push(features, slot, weight)
            waiting = [stream for stream, _ in encoded if stream.steps]
        for slot, stream in enumerate(streams):
            self._fill_head(stream, slot)
        for stream, row in zip(streams, self._head.run(len(streams)).tolist(), strict=True):
            stream.probabilities = tuple(row)
