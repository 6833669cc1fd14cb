"""The control for anything that happens in steps."""

import traitlets

from ndkit.explore.parts.part import Part, script

END = 1000  # a step past the last, which `up_to` moves back to it


class Stepper(Part):
    """Back, play, forward and a scrub bar. `value` runs from 0 to `last`.

    The left and right arrows, Home, End and P work from anywhere in the explorer.
    """

    _esm = script("stepper.js")
    only_looks = True

    value = traitlets.Int(0).tag(sync=True)
    last = traitlets.Int(0).tag(sync=True)
    label = traitlets.Unicode().tag(sync=True)
    first = traitlets.Int().tag(sync=True)
    interval = traitlets.Int().tag(sync=True)

    def __init__(self, label: str = "Step", *, first: int = 0, interval: int = 600) -> None:
        """The readout counts from `first`. Playing takes `interval` milliseconds a step."""
        super().__init__(label=label, first=first, interval=interval)
        self.add_class("nd-stepper")

    def up_to(self, last: int) -> int:
        """Set the last step, and return the current one, moved into range. Call it in `draw`."""
        with self.hold_sync():
            self.last = max(int(last), 0)
            self.value = min(max(self.value, 0), self.last)
        return self.value

    def stay_at_the_end(self) -> None:
        """Call it when the steps change: whoever saw the old ones finished sees the new ones so."""
        if self.value == self.last:
            self.value = END
