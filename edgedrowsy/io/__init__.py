"""Video sources and outputs."""
