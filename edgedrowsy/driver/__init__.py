"""What a driver is doing, from measurements over time: lids, closures, attention."""
