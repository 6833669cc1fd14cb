"""Refusing a `map` that would move a picture apart from its masks or boxes."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ndkit.dataset.pipeline.sample import as_array
from ndkit.errors import FormatError, MXNetError
from ndkit.formats.picture import open_header
from ndkit.transforms import CenterCrop, Compose, Inter, Pad, Resize, following
from ndkit.transforms.targets import names_boxes, sizes_of

if TYPE_CHECKING:
    from ndkit.dataset.pipeline.columns import ColumnMap


def check_none_left_behind(work: ColumnMap, present: list[str], is_sure: bool) -> None:
    """For a `map` that names no columns. `is_sure` says that the source is one of masks, so that
    even a plain function, which may move nothing, has to name them."""
    behind = _left_behind(work, present)
    moving = [step for step in work.operations if following.may_move(step)]
    if behind and moving and (is_sure or any(map(following.takes_targets, moving))):
        raise _would_leave(work, present[0], behind)


def check_none_is_a_mask(work: ColumnMap, step: Any, picture: Any, grids: dict[str, Any]) -> None:
    """The same for each sample, as a mask may have any name. It is known by the picture's size."""
    if not (following.takes_targets(step) and following.may_move(step)):
        return
    if behind := [name for name, grid in grids.items() if _covers(grid, picture)]:
        raise _would_leave(work, work.taken[0], behind)


def _would_leave(work: ColumnMap, picture: str, behind: list[str]) -> MXNetError:
    return MXNetError(
        f"map({work}) would change {picture!r} alone, and leave {behind} where they are. "
        f"To move them together, give input_columns={[picture, *behind]}. For the picture "
        f"alone, give input_columns={picture!r}."
    )


def is_grid(value: Any) -> bool:
    """Whether it has one channel, and is too large to be a few points or rows of boxes."""
    return any(min(size) > 8 and math.prod(size) == np.size(value) for size in sizes_of(value))


def _covers(grid: Any, picture: Any) -> bool:
    """Whether it has a value for each pixel. A file's picture may be turned as it is decoded."""
    size = sizes_of(grid)[0]
    if sizes := sizes_of(picture):
        return size == sizes[0]
    try:
        return sorted(size) == sorted(open_header(as_array(picture).tobytes(), "").size)
    except FormatError:  # which the step itself will explain
        return False


def check_not_moved_apart(work: ColumnMap, present: list[str]) -> None:
    """For a `map` that names a mask or boxes, but not all the columns that belong together."""
    first, *others = work.taken
    if not names_a_target(first):
        steps = filter(following.takes_targets, work.operations)
        behind = _left_behind(work, present)
        if behind and any(map(names_a_target, others)) and any(map(following.may_move, steps)):
            raise MXNetError(
                f"map({work}) would move {work.taken}, and leave {behind} where they are. "
                f"Give input_columns={work.taken + behind}, or leave them out of columns_order."
            )
    elif not others:
        # After a plain function, a step gets whatever that made of the column.
        leading = itertools.takewhile(following.takes_targets, work.operations)
        if not all(
            _only_copies(one) and not names_boxes(first)
            for one in filter(following.may_move, leading)
        ):
            picture = next((name for name in present if not names_a_target(name)), "image")
            raise MXNetError(
                f"map({work}) would treat {first!r} as a picture, and so mix its numbers, or move "
                f"it differently from the real picture. Use one map for both, with "
                f"input_columns={[picture, first]}. If it is a picture, give it another name."
            )


def _left_behind(work: ColumnMap, present: list[str]) -> list[str]:
    """The masks and boxes that come out of a `map` without going into its functions."""
    untouched = (present[place] for place in work.kept)
    return [name for name in untouched if names_a_target(name) and name in work.column_names]


def _only_copies(step: Any) -> bool:
    """Whether it gives a mask no new labels, and moves it as it would in any other `map`."""
    if type(step) is Compose:
        return all(map(_only_copies, filter(following.may_move, step.transforms)))
    if type(step) is CenterCrop:
        return not step.enlarge
    return type(step) is Pad or (type(step) is Resize and step.interpolation == Inter.NEAREST)


def names_a_target(name: str) -> bool:
    return "mask" in name.lower() or names_boxes(name)
