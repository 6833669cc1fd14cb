"""Dividing samples into parts, such as training and validation, with every class in proportion."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from ndkit.arguments import Array
from ndkit.dataset.pipeline.sample import Random
from ndkit.errors import MXNetError

UNSTEADY = (
    "split needs the same samples in the same order in every epoch, or its parts would overlap. "
    "But a generator or a filter before it gives others from one epoch to the next. Split first, "
    "then shuffle, filter or change each part at random."
)
SKIP_AFTER_SHUFFLE = (
    "skip after shuffle would leave out other samples in each epoch, so those that you hold back "
    "would be trained on. Use split, and shuffle afterwards: "
    "train, validation = data.split([0.8, 0.2])."
)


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


def deal(
    labels: Array, counts: list[int], random: Random, copies: Array | None = None
) -> list[Array]:
    """The positions in each part. Samples are lined up class by class and dealt out like cards.

    Samples that share a number in `copies` are dealt first, each bundle as one card.
    """
    _, classes = np.unique(labels, axis=0, return_inverse=True)
    class_order = random.permutation(classes.max() + 1)[classes.ravel()]
    line = np.lexsort((random.permutation(len(labels)), class_order))
    owners, room = np.full(len(line), -1), counts
    if copies is not None:
        owners, room = _deal_bundles(copies[line], counts)
    # Each part's turns are spread evenly along the line, so it gets its share of every class.
    turns = np.concatenate([(np.arange(count) + 0.5) / max(count, 1) for count in room])
    queue = np.repeat(np.arange(len(counts)), room)[np.argsort(turns, kind="stable")]
    single = int((owners < 0).sum())  # fewer than there is room for, if a bundle overfilled a part
    owners[owners < 0] = queue[np.arange(single) * len(queue) // max(single, 1)]
    parts = [np.sort(line[owners == part]) for part in range(len(counts))]
    if not all(map(len, parts)):
        raise MXNetError(
            f"Copies of a picture must stay together, and these {len(line)} samples are only "
            f"{len(np.unique(np.asarray(copies)))} different picture(s), which leaves a part "
            "empty. Use more pictures."
        )
    return parts


def _deal_bundles(copies: Array, counts: list[int]) -> tuple[Array, list[int]]:
    """The owner of each sample that has copies, or else -1; and the room left in each part."""
    _, first, bundle_of, sizes = np.unique(copies, True, True, True)
    owners, held = np.full(len(sizes), -1), [0] * len(counts)
    in_line = np.argsort(first)
    for bundle in in_line[sizes[in_line] > 1].tolist():
        size, parts = int(sizes[bundle]), range(len(counts))
        if fitting := [part for part in parts if held[part] + size <= counts[part]]:
            owner = min(fitting, key=lambda part: (held[part] + size / 2) / counts[part])
        else:
            owner = min(parts, key=lambda part: (held[part] > 0, held[part] - counts[part]))
        owners[bundle] = owner
        held[owner] += size
    return owners[bundle_of], [max(count - n, 0) for count, n in zip(counts, held, strict=True)]
