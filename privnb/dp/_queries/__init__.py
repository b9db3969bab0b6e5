"""Private statistics in the central model."""
