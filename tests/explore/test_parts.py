import base64
from pathlib import Path

import ipywidgets
import numpy as np
import pytest

from ndkit import MXNetError
from ndkit.explore.parts import Canvas, Explorer, Gallery, NumberGrid, Preset, Stepper, Value, row
from ndkit.explore.parts.header import Header
from ndkit.formats import picture

NOISE = np.random.default_rng(0).integers(0, 200, (150, 160, 3), np.uint8)
PRESETS = {"Late": Preset("Near the end.", amount=40, step=30)}


class Brighten(Explorer):
    title = "Brighten"
    presets = PRESETS

    def __init__(self):
        self.picture, self.draws = NOISE, 0
        self.amount, self.stepper = ipywidgets.IntSlider(1), Stepper()
        self.canvas, self.gallery = Canvas("After"), Gallery()
        controls = {"amount": self.amount, "step": self.stepper, "notes": Value([])}
        super().__init__(row(self.amount, self.canvas, self.gallery), controls)

    def use_picture(self, picture, name):
        self.picture = picture

    def draw(self):
        self.draws += 1
        if self.amount.value > 55:
            raise MXNetError("That would overflow.")
        self.stepper.up_to(self.amount.value)
        self.canvas.show(self.picture + self.amount.value)
        self.gallery.show([self.canvas.pixels], ["<猫>"])

    def code(self):
        return f"picture + {self.amount.value}"


def header(explorer):
    return explorer.find(Header)[0]


def ask(explorer, action, *arguments, buffers=()):
    """Send what the header's script would."""
    header(explorer)._handle_custom_msg({"action": action, "arguments": arguments}, buffers)


def test_a_preset_redraws_once_and_is_not_cut_short_by_the_old_range():
    explorer = Brighten()
    explorer.preset("Late")
    assert explorer.state == {"amount": 40, "step": 30, "notes": []}
    assert explorer.draws == 2
    explorer.reset()
    assert explorer.state == {"amount": 1, "step": 0, "notes": []}


def test_state_is_a_copy():
    explorer = Brighten()
    explorer.state["notes"].append("mine")
    assert explorer.state["notes"] == []


def test_an_error_shows_in_place_until_the_next_change():
    explorer = Brighten()
    explorer.amount.value = 99
    assert str(explorer.error) == header(explorer).error == "That would overflow."
    explorer.amount.value = 5
    assert (explorer.error, header(explorer).error) == (None, "")


def test_a_bug_in_a_button_is_visible():
    explorer = Brighten()
    explorer.button("Divide", lambda: 1 / 0).click()
    assert header(explorer).error.startswith("ZeroDivisionError")


def test_wrong_names_list_the_right_ones():
    with pytest.raises(MXNetError, match="It has amount, step"):
        Brighten().set(amuont=1)
    with pytest.raises(MXNetError, match="Late"):
        Brighten().preset("Early")


def test_only_a_slider_gets_jpeg_and_settling_makes_it_lossless():
    explorer = Brighten()
    explorer.set(amount=2)
    assert explorer.canvas.frame["format"] == "png"
    explorer.amount.value = 3
    assert explorer.canvas.frame["format"] == "jpeg"
    assert "image/jpeg" in explorer.gallery.html
    ask(explorer, "settle")
    np.testing.assert_array_equal(picture.decode(explorer.canvas.frame["data"]), NOISE + 3)
    assert explorer.canvas.frame["number"] == 4
    assert "image/png" in explorer.gallery.html


def test_an_unchanged_picture_is_not_sent_again():
    explorer = Brighten()
    explorer.stepper.value = 1
    assert (explorer.draws, explorer.canvas.frame["number"]) == (2, 1)


def test_an_upload_comes_in_pieces_and_may_follow_a_broken_one():
    explorer, data = Brighten(), picture.encode(NOISE[:20])
    ask(explorer, "piece", 0, buffers=[b"x" * 99_999])
    for offset in range(0, len(data), 1000):
        ask(explorer, "piece", offset, buffers=[memoryview(data)[offset : offset + 1000]])
    ask(explorer, "upload", "mine.png")
    np.testing.assert_array_equal(explorer.canvas.pixels, NOISE[:20] + 1)
    ask(explorer, "too_large", "film.mov")
    assert "film.mov is over 100 MB" in header(explorer).error


def test_the_open_code_sheet_follows_the_controls():
    explorer = Brighten()
    ask(explorer, "code", True)
    explorer.amount.value = 17
    assert ">17<" in header(explorer).code
    ask(explorer, "code", False)
    assert header(explorer).code == ""


@pytest.mark.parametrize("name", ["mine.png", "../../it's 猫 .png", "NUL", "x" * 300, ""])
def test_code_that_reads_an_upload_runs_and_says_how_to_keep_it(name):
    explorer, paths = Brighten(), []
    explorer.use_picture = lambda picture, path: paths.append(path)
    explorer.code = lambda: f"image.imread({paths[-1]!r})"
    for shade in (0, 1):
        explorer.upload(picture.encode(NOISE + shade), name)
    ask(explorer, "code", True)
    assert "kept only until Python stops" in header(explorer).code
    np.testing.assert_array_equal(picture.read(paths[0]), NOISE)
    assert Path(paths[0]).parent.name.startswith("ndkit-uploads-")


def test_code_that_cannot_be_written_closes_the_sheet():
    explorer = Brighten()
    ask(explorer, "code", True)
    explorer.code = lambda: 1 / 0
    explorer.amount.value = 17
    assert (header(explorer).code, type(explorer.error)) == ("", ZeroDivisionError)


def test_a_note_outlives_stepping_unless_the_preset_is_about_one_step():
    explorer = Brighten()
    explorer.presets = PRESETS | {"Early": Preset("Step on.", amount=40, step=0)}
    for name, note in [("Early", "Step on."), ("Late", "")]:
        explorer.preset(name)
        explorer.stepper.value = 5
        assert header(explorer).note == note


def test_the_bundle_holds_the_widget_and_a_still_of_its_pictures():
    explorer = Brighten()
    explorer.upload(picture.encode(np.full((4, 4, 3), (9, 99, 199), np.uint8)), "blue.png")
    bundle = explorer._repr_mimebundle_()
    still = picture.decode(base64.b64decode(bundle["image/png"]))
    assert (still == (10, 100, 200)).all(axis=2).mean() > 0.5
    assert "application/vnd.jupyter.widget-view+json" in bundle


def test_captions_stay_text():
    grid = NumberGrid()
    grid.show([1, -2], "<i>")
    assert "&lt;i&gt;" in grid.html
    assert "&lt;猫&gt;" in Brighten().gallery.html
