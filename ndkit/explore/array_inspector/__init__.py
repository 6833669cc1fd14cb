"""The array inspector."""
