"""The pictures that a classifier gets wrong."""
