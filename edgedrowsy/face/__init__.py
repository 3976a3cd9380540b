"""Finding the driver's face and following it."""
