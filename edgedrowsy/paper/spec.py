"""What the paper's two CNNs read, as `netspec` says it for the default nets."""

from edgedrowsy.drowsiness.clock import TICKS_PER_STEP
from edgedrowsy.runtime.netspec import UNITS_PER_SPAN

EYE_PIXELS = 24  # One unit each.
EYE_SPANS = EYE_PIXELS / UNITS_PER_SPAN

WINDOW_STEPS = 600

# The temporal CNN pads with zeros, so its features within this many steps of either end of the
# window depend on where the window lies. All others are computed once, for the ring pool.
EDGE_STEPS = 25
CONTEXT_TICKS = (2 * EDGE_STEPS + 1) * TICKS_PER_STEP  # The encoder's input, about one step.
EDGE_TICKS = 2 * EDGE_STEPS * TICKS_PER_STEP  # What the head needs to compute one end afresh.

# The paper's windows, less their ends: the ring's newest step is already EDGE_STEPS old.
RING_WINDOWS = [
    (WINDOW_STEPS - 2 * EDGE_STEPS, cutoff and cutoff - EDGE_STEPS) for cutoff in (50, 150, 300, 0)
]
