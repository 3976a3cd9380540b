"""A drawn driver, for the demo and for tests that need exact ground truth. Never trained on."""
