"""Data sets, training and evaluation. A `Monitor` never imports it."""
