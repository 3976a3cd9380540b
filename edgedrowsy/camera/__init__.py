"""A camera's frames and timestamps: pixel formats, a frozen picture, the timeline."""
