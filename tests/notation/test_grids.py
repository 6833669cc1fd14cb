import base64
import re

import numpy as np
import pytest

from ndkit import MXNetError, nd
from ndkit.explore.parts import NumberGrid
from ndkit.grader.judge import verdict_display
from ndkit.notation.grids import lay_out
from ndkit.viz.numbers import numbers_html
from ndkit.viz.scene import Scene

TABLE = np.float32([[125000, 100.5], [30.25, 0.0625]])


def scene_svg(table):
    scene = Scene(100, 100, "")
    scene.numbers(table, scene.view)
    return scene.svg()


def number_grid(table):
    grid = NumberGrid()
    grid.show(table)
    return grid.html


def verdict_svg(table):
    ((_, uri),) = verdict_display.panel("", table).pictures
    return base64.b64decode(uri.partition(",")[2]).decode()


@pytest.mark.parametrize(
    "draw", [numbers_html, scene_svg, number_grid, verdict_svg, lambda x: nd.array(x)._repr_html_()]
)
def test_every_drawer_shows_the_same_numbers(draw):
    assert re.findall(r">([\d.≈]+)<", draw(TABLE)) == ["125000", "100.5", "30.25", "0.0625"]
    assert draw(np.float32([[1 / 3, 0.5]])).count("≈") == 1


def test_a_long_side_loses_its_middle():
    rows = lay_out(np.arange(26).reshape(2, 13), most=12)
    assert [cell.text for cell in rows[1]] == "13 14 15 16 … 22 23 24 25".split()
    assert len(rows) == 2


def test_shading_follows_sign_and_size_and_pixels_are_grey():
    (row,) = lay_out(np.array([[-2, 0, 1, np.inf, np.nan]]), (-2, 2))
    fills = ["#2166beff", "#cd371e00", "#cd371e80", "#cd371eff", "#ff00ff"]
    assert [cell.fill for cell in row] == fills
    (row,) = lay_out(np.uint8([[0, 255]]))
    assert [cell[1:3] for cell in row] == [("#000000", "#ffffff"), ("#ffffff", "#000000")]
    with pytest.raises(MXNetError, match="low below high"):
        lay_out(TABLE, (1, 1))


def test_neither_a_mark_nor_one_long_number_shrinks_the_others():
    def sizes(*values):
        return [cell.size for cell in lay_out(np.array([values]))[0]]

    assert sizes(1 / 3) == sizes(0.33)
    assert sizes(*range(8), 125000)[:8] == sizes(*range(8))
