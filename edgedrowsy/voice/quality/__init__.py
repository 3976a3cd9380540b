"""Voice quality, i-vectors and support vector regression."""
