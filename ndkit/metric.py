"""Scores that add up over many batches."""

import math
from typing import Any

from ndkit.arguments import class_numbers
from ndkit.errors import MXNetError, ShapeError
from ndkit.tape import to_numpy

__all__ = ["Accuracy"]


class Accuracy:
    """The share of samples whose highest score is for the right class.

    >>> from ndkit import nd
    >>> accuracy = Accuracy()
    >>> accuracy.update(labels=nd.array([1, 0]), preds=nd.array([[0.2, 0.8], [0.4, 0.6]]))
    >>> accuracy.get()
    ('accuracy', 0.5)
    """

    def __init__(self, axis: int = 1, name: str = "accuracy") -> None:
        self.axis, self.name = axis, name
        self.reset()

    def reset(self) -> None:
        """Forget every batch so far."""
        self.sum_metric = self.num_inst = 0

    def update(self, labels: Any, preds: Any) -> None:
        """Count a batch, or a list of them. `preds` holds each class's score, or class numbers."""
        labels, preds = (x if isinstance(x, list | tuple) else [x] for x in (labels, preds))
        if len(labels) != len(preds):
            raise ShapeError(f"Got {len(labels)} arrays of labels but {len(preds)} of predictions.")
        for label, pred in zip(map(to_numpy, labels), map(to_numpy, preds), strict=True):
            has_scores = pred.shape != label.shape and pred.ndim > self.axis
            chosen = pred.argmax(self.axis) if has_scores else pred
            if chosen.size != label.size:
                raise ShapeError(
                    f"Labels of shape {label.shape} do not fit predictions of shape {pred.shape}. "
                    "The labels come first, one for each sample: update(labels, preds)."
                )
            class_numbers(label, pred.shape[self.axis] if has_scores else math.inf)
            if (chosen // 1 != chosen).any():
                raise MXNetError(
                    "Accuracy needs a score for each class, or whole class numbers, but these "
                    "predictions are fractions. For the probability of class 1, give preds > 0.5."
                )
            self.sum_metric += int((chosen.ravel() == label.ravel()).sum())
            self.num_inst += label.size

    def get(self) -> tuple[str, float]:
        """The name, and the accuracy from 0 to 1: nan before the first update."""
        return self.name, self.sum_metric / self.num_inst if self.num_inst else math.nan

    def get_name_value(self) -> list[tuple[str, float]]:
        """What `get` returns, in a list."""
        return [self.get()]

    def __repr__(self) -> str:
        return f"EvalMetric: {dict(self.get_name_value())}"
