import base64
import re
from importlib import import_module

import pytest

from ndkit.formats import picture


class Shown:
    """The last thing that viz displayed."""

    html = ""

    def __call__(self, bundle, raw):
        drawing = re.search(r"<svg.*</svg>", bundle["text/html"])
        self.html = drawing[0] if drawing else bundle["text/html"]

    @property
    def pictures(self):
        encoded = re.findall(r'base64,([^"]+)"', self.html)
        return [picture.decode(base64.b64decode(text)) for text in encoded]

    @property
    def words(self):
        return re.sub(r"<[^>]*>", " ", self.html).split()


@pytest.fixture
def shown(monkeypatch):
    screen = Shown()
    for name in ("curves", "figures", "highlighting"):
        monkeypatch.setattr(import_module(f"ndkit.viz.{name}"), "display", screen)
    return screen
