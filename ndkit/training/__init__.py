"""A training loop that shows its progress, for when you have written your own once."""

from ndkit.training.history import History, Score
from ndkit.training.loop import evaluate, fit, last_history

__all__ = ["History", "Score", "evaluate", "fit", "last_history"]
