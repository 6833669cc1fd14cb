from xml.etree import ElementTree

import numpy as np
import pytest

from ndkit import MXNetError, nd, viz


def lines(html):
    found = ElementTree.fromstring(html).findall("{*}polyline")
    return [np.array([p.split(",") for p in line.get("points").split()], float) for line in found]


def test_points_line_up_with_the_axis_labels(shown):
    viz.curves({"损失 <a>": [nd.array([4]), nd.array([1]), 2]}, x=[10, 20, 30])
    labels = {text.text: text for text in ElementTree.fromstring(shown.html).findall("{*}text")}
    (line,) = lines(shown.html)
    assert line[:, 0].tolist() == [float(labels[x].get("x")) for x in ("10", "20", "30")]
    assert line[:, 1] + 5 == pytest.approx([float(labels[y].get("y")) for y in "412"])
    assert "损失 <a>" in labels


def test_several_runs_give_their_mean_and_a_band(shown):
    viz.curves({"runs": [[0, 2], [2, 6]], "mean": [1, 4]})
    np.testing.assert_array_equal(*lines(shown.html))
    assert shown.html.count("<polygon") == 1


def test_log_spaces_powers_of_ten_evenly(shown):
    viz.curves([100, 1, 0.01, 0], log=True)
    first, second = np.diff(lines(shown.html)[0][:, 1])
    assert first == pytest.approx(second, abs=0.2)


@pytest.mark.parametrize(
    ("values", "drawn"), [([], 0), ([3], 1), ([0, 0], 2), ([1, np.nan, np.inf, 1e300], 2)]
)
def test_awkward_curves_still_draw(shown, values, drawn):
    viz.curves(values)
    assert len(lines(shown.html)[0]) == drawn
    assert "nan" not in shown.html


def test_a_nearly_flat_curve_has_a_log_axis(shown):
    viz.curves([1, 1.0000001], log=True)
    assert shown.words[:2] == ["1", "10"]


def test_too_few_positions():
    with pytest.raises(MXNetError, match="x has 1 positions"):
        viz.curves([1, 2], x=[0])


@pytest.mark.parametrize(
    ("low", "high"),
    [(2.30255, 2.30261), (0, 0.7), (-3e-9, 2e-9), (1e6, 1e6 + 3), (0.1, 0.1 + 1e-9), (0, 1e300)],
)
def test_ticks_are_distinct_and_true(shown, low, high):
    viz.curves([low, high], x=[low, high], xlabel="")
    texts = [text for text in ElementTree.fromstring(shown.html).findall("{*}text") if text.text]
    (line,) = lines(shown.html)
    for anchor, axis, ends in [("middle", "x", line[:, 0]), ("end", "y", line[:, 1] + 5)]:
        ticks = [text for text in texts if text.get("text-anchor") == anchor]
        values = np.array([float(tick.text.replace("−", "-")) for tick in ticks])
        assert len(set(values)) == len(values) > 1
        expected = ends[0] + (values - low) / (high - low) * (ends[1] - ends[0])
        assert [float(tick.get(axis)) for tick in ticks] == pytest.approx(expected, abs=0.3)
