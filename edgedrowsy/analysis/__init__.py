"""Recorded drives: replaying, scoring, and trip reports, which need the `analyze` extra."""
