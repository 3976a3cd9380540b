"""Model-labels for photos and video that have none, from a face mesh and from our own nets."""
