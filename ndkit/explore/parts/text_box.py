"""The box in which an expression is typed."""

import traitlets

from ndkit.explore.parts.part import Part, script


class TextBox(Part):
    """`value` changes on Enter, or on leaving the box, rather than on every key."""

    _esm = script("text_box.js")

    label = traitlets.Unicode().tag(sync=True)
    value = traitlets.Unicode().tag(sync=True)

    def __init__(self, label: str, text: str) -> None:
        super().__init__(label=label, value=text)
        self.add_class("nd-text-box")

    @traitlets.validate("value")
    def _without_label(self, proposal: dict[str, str]) -> str:
        """Advice and lessons write whole lines, so take "y = x + 1" in the box for y."""
        name, equals, rest = proposal["value"].partition("=")
        is_line = f"{name.strip()} {equals}" == self.label and not rest.startswith("=")
        return rest.strip() if is_line else proposal["value"]
