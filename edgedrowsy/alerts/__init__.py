"""The alert policy: observations in, alerts out. No images, models or I/O."""
