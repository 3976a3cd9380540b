"""Eyelid distances, and what they say about this driver: openness, blinks and closures."""
