"""A button that saves a file on the computer that the browser runs on."""

from collections.abc import Callable

import traitlets

from ndkit.explore.parts.explorer import Explorer
from ndkit.explore.parts.part import Part, script


class Download(Part):
    """A press, or the S key, calls `make` and offers its bytes as a file called `name`."""

    _esm = script("download.js")

    label = traitlets.Unicode().tag(sync=True)

    def __init__(self, explorer: Explorer, label: str, name: str, make: Callable[[], bytes]):
        super().__init__(label=label)

        def answer(*_message: object) -> None:
            files = []
            with explorer.changing():
                files.append(make())
            self.send({"name": name}, files)

        self.on_msg(answer)
