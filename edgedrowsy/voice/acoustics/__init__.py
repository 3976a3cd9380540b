"""Measures of speech, one frame every 10 ms."""
