"""Telling masks from positions. As in MXNet, a comparison gives 0 and 1 in its input's dtype.

Those could as well be positions, so every array remembers whether it came from comparisons.
"""

from collections.abc import Iterable

from ndkit.arguments import Array
from ndkit.errors import MXNetError

PLAIN = 0  # no comparison went into it
MASK = 1  # a comparison's result, perhaps rearranged; stored pickles hold this number
OF_MASKS = 2  # computed from masks alone, as in 1 - mask
MIXED = 3  # computed from masks and other arrays, as in x * mask


def derived(kinds: Iterable[int]) -> int:
    """The kind of an array that is computed from arrays of these kinds."""
    found = set(kinds)
    return PLAIN if found <= {PLAIN} else OF_MASKS if found <= {MASK, OF_MASKS} else MIXED


def only_0_and_1(values: Array) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def selects(values: Array, kind: int) -> bool:
    """Whether, as an index, this is surely a mask."""
    return values.dtype == bool or (kind == MASK and only_0_and_1(values))


def refuse_if_doubtful(index: Array, kind: int, shape: tuple[int, ...]) -> None:
    """Refuse positions for the first axes of `shape` that may have been meant as a mask."""
    if kind == PLAIN or index.shape != shape[: index.ndim]:
        return
    if kind != MIXED or only_0_and_1(index):
        raise MXNetError(
            "This index could be a mask or a list of positions. For a mask, join comparisons with "
            "&, | and ~, as in x[(x > 2) & ~(x > 6)], or write x[index != 0]. For positions, "
            "write x.take(index), with an NDArray."
        )
