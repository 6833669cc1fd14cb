"""Tuned code. It changes no result, so a reader can skip it: `ops/plain.py` has the ideas."""
