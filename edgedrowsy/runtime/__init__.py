"""What runs the nets: backends, model folders, the nets' layouts, latency."""
