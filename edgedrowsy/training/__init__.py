"""Torch models, data sets, fitting and export. Needs the `train` extra; never used at run time."""
