"""Readers of the data folder's sets."""
