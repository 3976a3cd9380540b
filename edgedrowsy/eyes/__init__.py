"""The eye net: from an eye's crop to its eyelid distance."""

UNITS_PER_ASPECT_RATIO = 16.8  # From a landmark tracker's eye aspect ratio to the paper's unit.
