"""Eyelid distances, and what they say about this driver: openness, blinks and closures."""

UNITS_PER_ASPECT_RATIO = 16.8  # From a landmark tracker's eye aspect ratio to the paper's unit.
