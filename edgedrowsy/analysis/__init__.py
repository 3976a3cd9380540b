"""Trip reports for recorded drives, one file or a fleet of them. Needs the `analyze` extra."""
