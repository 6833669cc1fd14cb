"""A few pictures out of the user's dataset, for an explorer to work on."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import ndkit.dataset as ds
from ndkit.dataset.sources.encoded import note_skipped
from ndkit.errors import FormatError, MXNetError
from ndkit.transforms import Decode


class Example(NamedTuple):
    """A decoded picture, the name of its class, and its position in the dataset."""

    picture: Any
    label: str
    position: int


def examples(data: object, count: int, prepare: Callable[[Any], Any]) -> list[Example]:
    """Up to `count` samples of a dataset, or of the one at a path.

    Each picture goes through `prepare` at once, so that large photos are not kept.
    """
    dataset = ds.load(os.fspath(data)) if isinstance(data, str | os.PathLike) else data
    if not isinstance(dataset, ds.Dataset):
        raise MXNetError(
            f"Wanted a dataset, or the path of a folder or packed file, not {type(data).__name__}."
        )
    column = "image" if "image" in dataset.column_names else dataset.column_names[0]
    found, problems = [], []
    for position, read in _readers(dataset, count):
        try:
            row = dict(zip(dataset.column_names, read(), strict=True))
            picture = Decode()(row[column]) if row[column].ndim == 1 else row[column]
            found.append(Example(prepare(picture), _label(row, dataset.classes), position))
        except MXNetError as error:  # one bad file should not close the explorer
            problems.append(error)
    if not found:
        raise problems[0] if problems else MXNetError("This dataset is empty. Give it a picture.")
    if problems:
        causes = [e.__cause__ if isinstance(e.__cause__, FormatError) else e for e in problems]
        note_skipped(list(map(str, causes)), len(found) + len(problems))
    return found


def _readers(dataset: ds.Dataset, count: int) -> Iterator[tuple[int, Callable[[], Any]]]:
    """Samples spread evenly over a source, or the first few of any other dataset."""
    if isinstance(dataset, ds.Source):
        spread = np.linspace(0, len(dataset) - 1, min(count, len(dataset)), dtype=int)
        return ((position, partial(dataset.__getitem__, position)) for position in spread.tolist())
    rows = dataset.take(count).create_tuple_iterator(seed=0)
    return ((position, partial(tuple, row)) for position, row in enumerate(rows))


def _label(row: dict[str, Any], classes: list[str] | None) -> str:
    label = row["label"].tolist() if "label" in row else ""
    return classes[int(label)] if classes and label in range(len(classes)) else str(label)
