"""A list of steps that the user adds to, reorders and prunes."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

import ipywidgets

from ndkit.errors import MXNetError
from ndkit.explore.parts.explorer import Explorer, Value
from ndkit.explore.parts.layout import column, row
from ndkit.explore.parts.panels import Panel


class Chain(Value):
    """`value` is a tuple of steps, and `list.value` is the number of the selected one.

    `make` gives a new step for one of the `kinds` that can be added.
    """

    def __init__(
        self,
        explorer: Explorer,
        steps: Sequence[Any],
        kinds: Iterable[str],
        make: Callable[[str], Any],
        limit: int,
    ) -> None:
        super().__init__(tuple(steps))
        self.make, self.limit = make, limit
        self.list = Panel(pick=True).add_class("nd-chain")
        self.list.value = 0
        self.kind = ipywidgets.Dropdown(options=list(kinds), tooltip="What to add")
        moves = row(
            explorer.button("↑ Up", lambda: self.move(-1)),
            explorer.button("↓ Down", lambda: self.move(1)),
            explorer.button("Remove", self.remove),
            grow=0,
        )
        adder = row(self.kind, explorer.button("Add", self.add), grow=0)
        self.box = column(adder, moves, self.list, grow=0)

    @property
    def selected(self) -> int:
        """The selected step's number, moved into range."""
        return max(0, min(self.list.value or 0, len(self.value) - 1))

    def add(self) -> None:
        """Put a step of the chosen kind at the end."""
        if len(self.value) >= self.limit:
            raise MXNetError(f"There is room for {self.limit} steps. Remove one first.")
        self.value = (*self.value, self.make(self.kind.value))
        self.list.value = len(self.value) - 1

    def move(self, by: int) -> None:
        """Swap the selected step with its neighbour."""
        steps, here = list(self.value), self.selected
        if 0 <= here + by < len(steps):
            steps[here], steps[here + by] = steps[here + by], steps[here]
            self.value, self.list.value = tuple(steps), here + by

    def remove(self) -> None:
        """Take the selected step out."""
        here = self.selected
        self.value = (*self.value[:here], *self.value[here + 1 :])

    def show(self, labels: Sequence[str]) -> None:
        """Draw the list, with a label for each step."""
        self.list.value = self.selected
        lines = [
            f'<div data-pick="{n}" aria-current="{str(n == self.selected).lower()}" '
            f'title="{escape(label)}">{n + 1}. {escape(label)}</div>'
            for n, label in enumerate(labels)
        ]
        self.list.html = "".join(lines) or '<p class="nd-soft">Nothing yet. Choose and add.</p>'
