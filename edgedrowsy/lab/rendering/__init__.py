"""Rendered heads, for the gazes and poses that no real labels cover."""
