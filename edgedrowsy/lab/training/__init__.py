"""Torch models, data sets, fitting and export. A `Monitor` never imports them."""
