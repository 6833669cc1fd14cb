"""What a lecturer may do to any explorer in front of a class."""

import ipywidgets
import numpy as np
import pytest

from ndkit import MXNetError, explore
from ndkit.explore.parts import Canvas, Stepper
from ndkit.explore.parts.header import Header
from ndkit.formats import picture


@pytest.fixture(scope="module", params=explore.__all__)
def built(request):
    return getattr(explore, request.param)()


@pytest.fixture
def explorer(built):
    """Afterwards, a reset must bring it back."""
    yield built
    built.reset()
    assert built.error is None


def extremes(widget):
    if isinstance(widget, Stepper):
        return [widget.last, 0]
    if isinstance(widget, Canvas):
        return [(0, 0), tuple(side - 1 for side in widget.pixels.shape[:2])] if widget.pick else []
    if isinstance(widget, ipywidgets.FloatLogSlider):
        return [widget.base**widget.min, widget.base**widget.max]
    if hasattr(widget, "min") and isinstance(widget.value, tuple):
        return [(widget.min,) * 2, (widget.max,) * 2, (widget.min, widget.max)]
    if hasattr(widget, "min"):
        return [widget.min, widget.max]
    if hasattr(widget, "options"):
        return list(widget._options_values)
    if isinstance(widget, ipywidgets.Text | ipywidgets.Textarea):
        return ["", "((", "9" * 30, "<b>猫"]
    if isinstance(widget, ipywidgets.IntText | ipywidgets.FloatText):
        return [-(10**9), 0, 10**9]
    return [True, False] if isinstance(getattr(widget, "value", None), bool) else []


def assert_no_bug(explorer):
    """A message for the user is fine. Any other exception is raised, with its traceback."""
    if explorer.error and not isinstance(explorer.error, MXNetError):
        raise explorer.error


def test_every_preset_works_and_has_code_and_a_still(explorer):
    assert 2 <= len(explorer.presets) <= 9
    for name in explorer.presets:
        explorer.preset(name)
        assert_no_bug(explorer)
        compile(explorer.code(), name, "exec")
    assert {"image/png", "image/svg+xml"} & explorer._repr_mimebundle_().keys()


def test_every_control_survives_its_extremes(explorer):
    moves, start = 0, repr(explorer.state)
    for widget in explorer.find(ipywidgets.Widget):
        for value in extremes(widget):
            if widget in explorer.find(ipywidgets.Widget):
                widget.value = value
                assert_no_bug(explorer)
                moves += 1
        if isinstance(widget, ipywidgets.Button):
            widget.click()
            assert_no_bug(explorer)
    assert moves > 0
    explorer.reset()
    assert repr(explorer.state) == start


def test_a_wrong_file_gets_a_message_and_an_odd_picture_does_no_harm(explorer):
    (header,) = explorer.find(Header)
    explorer.upload(b"not a picture", "notes.txt")
    assert "notes.txt" in header.error
    if header.upload_limit:
        for shape in [(1, 1, 3), (2, 900, 3), (40, 30, 3)]:
            explorer.upload(picture.encode(np.zeros(shape, np.uint8)), "black.png")
            assert_no_bug(explorer)
        assert explorer.error is None
