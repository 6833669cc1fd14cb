import itertools
from xml.etree import ElementTree

import ipywidgets
import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import MXNetError, explore
from ndkit.explore.parts.explorer import NO_POINT
from ndkit.explore.parts.header import Header
from ndkit.explore.pipeline_stepper.trace import STAGES, Recipe, Trace

pytestmark = pytest.mark.filterwarnings("ignore:.*shuffle")
END = 1000


@pytest.fixture
def stepper():
    return explore.PipelineStepper()


def press(explorer, label):
    buttons = explorer.find(ipywidgets.Button)
    next(button for button in buttons if label in button.description).click()


def run_code(stepper):
    printed = []
    exec(stepper.code(), {"print": lambda *arrays: printed.append(arrays)})
    return printed


@pytest.mark.parametrize("order", list(itertools.permutations(STAGES)), ids="-".join)
def test_every_order_shows_what_its_code_gives(stepper, order):
    stepper.set(stages=order, seed=3, epoch=2, drop_remainder=order[0] < order[1], step=END)
    assert stepper.error is None
    printed = run_code(stepper)
    assert stepper.output == [number.tolist() for number, _ in printed]
    assert stepper.angles == [angle.tolist() for _, angle in printed]


@pytest.mark.parametrize("order", list(itertools.permutations(["shuffle", "batch", "repeat"])))
def test_no_sample_is_lost_or_made_up_at_any_step(order):
    trace = Trace(Recipe(order, 7, 3, 4, True, 2, 0, 0))
    for step in range(len(trace.events) + 1):
        source, *stages = lanes = trace.lanes(step)
        inside = [item for lane in stages for item in lane.held + lane.dropped] + lanes[-1].handed
        assert sorted(n for item in inside for n in item.numbers) == sorted(
            item.numbers[0] for item in source.handed
        )
        assert len(stages[order.index("shuffle")].held) <= 3
    assert not any(lane.held for lane in lanes)


def test_the_presets_make_their_points(stepper):
    stepper.preset("Step by step")
    assert stepper.output == []
    stepper.preset("Small buffer")
    assert max(n - place for place, n in enumerate(np.concatenate(stepper.output))) == 1
    stepper.preset("Batch first")
    assert sorted(stepper.output)[::2] == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
    stepper.preset("Repeat first")
    assert len(set(np.concatenate(stepper.output)[:6])) < 6
    stepper.preset("Last batch")
    first, second = (set(np.ravel(stepper.output[n : n + 2])) for n in (0, 2))
    assert len(stepper.output) == 4 and first != second
    stepper.controls["drop_remainder"].value = False
    assert [len(batch) for batch in stepper.output] == [4, 4, 2] * 2
    stepper.preset("Map last")
    assert all(len(set(angles)) == 1 for _, angles in run_code(stepper))


def test_editing_the_stages(stepper):
    press(stepper, "Add")
    assert "room for 4" in str(stepper.error)
    press(stepper, "Down")
    assert stepper.state["stages"] == ("map", "shuffle", "batch", "repeat")
    for _ in range(5):
        press(stepper, "Remove")
    stepper.set(step=END)
    assert (stepper.error, stepper.output) == (None, list(range(10)))
    press(stepper, "Add")
    press(stepper, "Add")
    assert "has a shuffle already" in str(stepper.error)
    stepper.set(stages=["zip"])
    assert "at most once" in str(stepper.error)
    assert stepper.state["stages"] == ("shuffle",)


@pytest.mark.parametrize("order", [STAGES, STAGES[::-1], ("batch", "shuffle", "map", "repeat")])
def test_extremes_draw(stepper, order):
    for samples, size, drop in itertools.product([1, 12], [1, 12], [False, True]):
        settings = {"batch_size": size, "buffer_size": size, "drop_remainder": drop}
        for step in (0, 2, END):
            stepper.set(stages=order, samples=samples, repeats=3, **settings, step=step)
            assert stepper.error is None
            assert ElementTree.fromstring(stepper.still()).get("aria-label")


def test_it_leaves_the_global_seed_alone(stepper):
    stepper.set(seed=7)
    assert ds.config.get_seed() == 0


def test_a_note_that_one_s_own_data_would_belie_is_not_shown():
    stepper = explore.PipelineStepper(ds.NumpySlicesDataset(np.zeros((8, 4, 4), "uint8")))
    stepper.preset("Last batch")
    assert stepper.find(Header)[0].note == NO_POINT


def test_your_own_dataset():
    columns = {"image": np.zeros((3, 8, 8), "uint8"), "label": [0, 0, 1]}
    stepper = explore.PipelineStepper(ds.NumpySlicesDataset(columns, classes=["<b>", "猫"]))
    assert stepper.controls["samples"].max == 3
    assert stepper.html().count("<img") == 3
    assert "<b>1</b> &lt;b&gt;" in stepper.html() and "猫" in stepper.html()
    with pytest.raises(MXNetError, match="Wanted a dataset"):
        explore.PipelineStepper(3)
