"""Dividing samples into parts, such as training and validation, with every class in proportion."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.pipeline.sample import Random
from ndkit.errors import MXNetError


def part_sizes(sizes: Sequence[float], total: int) -> list[int]:
    """Fractions or counts as counts that add up to `total`.

    >>> part_sizes([0.7, 0.3], 9)
    [6, 3]
    """
    advice = f"Give fractions that add up to 1, such as [0.8, 0.2], or counts adding up to {total}."
    if np.ndim(sizes) != 1 or not all(isinstance(size, Real) and size > 0 for size in sizes):
        raise MXNetError(f"split cannot make parts of {sizes!r}. {advice}")
    if all(isinstance(size, Integral) for size in sizes) and sum(sizes) == total:
        return [int(size) for size in sizes]
    if not math.isclose(sum(sizes), 1, abs_tol=1e-6):
        raise MXNetError(f"split's sizes add up to {sum(sizes):g}. {advice}")
    counts = np.diff(np.round(np.cumsum([0, *sizes]) / sum(sizes) * total)).astype(int)
    if not counts.all():
        raise MXNetError(
            f"Splitting {total} sample(s) into {list(sizes)} leaves a part empty. "
            "Use more samples or more even sizes."
        )
    return counts.tolist()


def deal(labels: Array, counts: list[int], random: Random) -> list[Array]:
    """The positions in each part. Samples are lined up class by class and dealt out like cards."""
    _, classes = np.unique(labels, axis=0, return_inverse=True)
    class_order = random.permutation(classes.max() + 1)[classes.ravel()]
    line = np.lexsort((random.permutation(len(labels)), class_order))
    # Each part's turns are spread evenly along the line, so it gets its share of every class.
    turns = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
    owners = np.repeat(np.arange(len(counts)), counts)[np.argsort(turns, kind="stable")]
    return [np.sort(line[owners == part]) for part in range(len(counts))]
