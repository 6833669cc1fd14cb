"""Numbered samples moving through a pipeline, one hand-over at a time."""
