"""Naming columns, and the work of `map`: which go into its functions, and where results go."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PIL import Image

from ndkit.dataset.pipeline import separation
from ndkit.dataset.pipeline.sample import Sample, as_array
from ndkit.dataset.pipeline.watching import timed
from ndkit.errors import MXNetError
from ndkit.transforms import following
from ndkit.transforms.targets import Targets, targets_of

Columns = str | Sequence[str]
Operation = Callable[..., Any]


def column_list(columns: Columns) -> list[str]:
    """One name or several as a list, checked to be distinct strings."""
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    names: list[Any] = list(columns) if several else [columns]
    if not names or not all(isinstance(name, str) for name in names):
        raise MXNetError(f"Columns are named by a string or a list of strings, not {columns!r}.")
    for name in names:
        if names.count(name) > 1:
            raise MXNetError(
                f"Two columns would be called {name!r}. Give one another name, for example with "
                f"map(lambda x: x, input_columns={name!r}, output_columns={name + '2'!r})."
            )
    return names


def column_places(wanted: Columns, present: list[str]) -> list[int]:
    """Where each wanted column is among those present."""
    names = column_list(wanted)
    for name in names:
        if name not in present:
            raise MXNetError(f"There is no column {name!r}. The columns are {present}.")
    return [present.index(name) for name in names]


def name_of(function: object) -> str:
    """A short name for a function or a transform."""
    return getattr(function, "__name__", type(function).__name__)


class ColumnMap:
    """Applies functions, one after another, to some of a sample's columns."""

    def __init__(
        self,
        operations: Operation | Sequence[Operation],
        present: list[str],
        input_columns: Columns | None,
        output_columns: Columns | None,
        columns_order: Columns | None,
    ) -> None:
        given: Any = operations if isinstance(operations, list | tuple) else [operations]
        self.operations: list[Operation] = list(given)
        if not self.operations or not all(map(callable, self.operations)):
            raise MXNetError(
                f"map takes a function or a list of functions, not {operations!r}. "
                'Name columns by keyword: map(function, input_columns="image").'
            )
        for operation in self.operations:
            if isinstance(operation, type) and operation.__module__.startswith("ndkit."):
                name = operation.__name__
                raise MXNetError(f"map got the class {name}. Make one first: {name}(...).")
        self.inputs = [0] if input_columns is None else column_places(input_columns, present)
        taken = self.taken = [present[place] for place in self.inputs]
        self.outputs = taken if output_columns is None else column_list(output_columns)
        self.kept = [place for place in range(len(present)) if place not in self.inputs]

        available = column_list(self.outputs + [present[place] for place in self.kept])
        if columns_order is not None:
            self.column_names = column_list(columns_order)
        elif len(self.outputs) == len(taken):  # each output takes its input's place
            renamed = dict(zip(taken, self.outputs, strict=True))
            self.column_names = [renamed.get(name, name) for name in present]
        else:
            self.column_names = available
        self.order = column_places(self.column_names, available)
        # If no columns were named, those that stay must not turn out to be masks.
        beside = self.kept if input_columns is None else []
        self.beside = {present[n]: n for n in beside if present[n] in self.column_names}

    def __call__(self, sample: Sample) -> Sample:
        values, names = [sample.values[place] for place in self.inputs], self.taken
        targets: Targets | None = None  # kept from one transform to the next, as in a Compose
        grids = {name: sample.values[place] for name, place in self.beside.items()}
        grids = {name: value for name, value in grids.items() if separation.is_grid(value)}
        for operation in self.operations:
            if grids:
                separation.check_none_is_a_mask(self, operation, values[0], grids)
            if len(values) > 1 and following.takes_targets(operation):
                targets = targets or _targets(names, values)
                picture = values[0]
                values[0], targets = timed(
                    name_of(operation), following.carry, operation, picture, targets
                )
                continue
            if targets:
                values[1:], targets = targets.results().values(), None
            result = timed(name_of(operation), operation, *values)
            values = list(result) if isinstance(result, tuple) else [result]
            names = self.outputs if len(values) == len(self.outputs) else self.taken
        if targets:
            values[1:] = targets.results().values()
        if len(values) != len(self.outputs):
            raise MXNetError(
                f"it returned {len(values)} value(s) for the columns {self.outputs}. "
                "Return a tuple with one value for each, or set output_columns."
            )
        values = list(map(_kept, values))
        values += [sample.values[place] for place in self.kept]
        return Sample(tuple(values[place] for place in self.order), sample.name, sample.origin)

    def __str__(self) -> str:
        return ", ".join(map(name_of, self.operations))


def _kept(value: Any) -> Any:
    """A PIL image stays one, so that a later step can go on with it."""
    return value if isinstance(value, Image.Image) else as_array(value)


def _targets(names: list[str], values: list[Any]) -> Targets:
    if len(names) != len(values):
        raise MXNetError(
            f"a transform got {len(values)} values from the function before it, and cannot tell "
            "masks from boxes without their names. Name them in output_columns."
        )
    if separation.names_a_target(names[0]):
        raise MXNetError(f"a transform needs the picture first in input_columns, not {names[0]!r}.")
    return targets_of(values[0], dict(zip(names[1:], map(_kept, values[1:]), strict=True)))
