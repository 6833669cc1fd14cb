"""The device explorer."""
