import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from scipy import ndimage

from ndkit import MXNetError, nd, samples
from ndkit.explore import ConvStepper
from ndkit.explore.conv_stepper.gif import SCALE
from ndkit.explore.conv_stepper.step_scene import draw_step
from ndkit.explore.parts import Panel
from ndkit.explore.parts.still import paint

LIMITS = {"size": 10, "kernel": 5, "stride": 4, "dilate": 3, "channels": 3, "filters": 3}
SETTINGS = st.fixed_dictionaries(
    {"pad": st.integers(0, 3)} | {name: st.integers(1, most) for name, most in LIMITS.items()}
)


@pytest.fixture(scope="module")
def stepper():
    return ConvStepper()


def assert_code_reproduces(stepper):
    names = {}
    exec(stepper.code(), names)
    np.testing.assert_array_equal(names["copied"].asnumpy(), stepper.output)


@given(SETTINGS)
def test_the_arithmetic_the_formula_and_the_code_all_agree_with_convolution(stepper, settings):
    stepper.set(**settings)
    span = settings["dilate"] * (settings["kernel"] - 1) + 1
    if span > settings["size"] + 2 * settings["pad"]:
        assert f"spans {span}" in str(stepper.error)
        return
    assert stepper.error is None
    sums = [stepper.products(step).sum() for step in range(stepper.output.size)]
    assert sums == stepper.output.ravel().tolist()
    assert f"⌋ + 1 = {stepper.output.shape[3]}<" in stepper.html()
    assert_code_reproduces(stepper)


def test_the_user_s_numbers_and_weights_are_used_as_given():
    data, weight = nd.random.normal(shape=(1, 2, 4, 6)), nd.random.normal(shape=(3, 2, 1, 2))
    stepper = ConvStepper(data, weight, stride=2)
    expected = nd.Convolution(data, weight, None, (1, 2), (2, 2), num_filter=3, no_bias=True)
    np.testing.assert_allclose(stepper.output, expected.asnumpy(), 1e-6)
    assert "height = ⌊(4" in stepper.html()
    assert "width = ⌊(6" in stepper.html()
    assert_code_reproduces(stepper)


def test_a_step_shows_its_sum_and_a_click_goes_to_a_step():
    stepper = ConvStepper([[1, 2, 3], [4, 5, 6]], [[1, -2]])
    stepper.find(Panel)[-1].value = 3
    assert stepper.state["step"] == 3
    assert "output[0, 1, 1] = 5×1 + 6×(−2) = −7" in stepper.html()


def test_a_picture_is_shrunk_and_keeps_its_channels():
    picture = np.zeros((40, 60, 3), np.uint8) + np.uint8([10, 20, 30])
    stepper = ConvStepper(picture, np.ones((1, 3, 1, 1)))
    np.testing.assert_array_equal(stepper.output, np.full((1, 1, 8, 8), 60))
    assert_code_reproduces(ConvStepper(samples.photo()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": np.ones((5, 5, 3))}, "transpose"),
        ({"weight": np.ones((7, 7))}, "Take a slice"),
        ({"data": np.ones((2, 5, 5)), "weight": np.ones((1, 3, 3, 3))}, "each channel"),
        ({"stride": 0}, "from 1 to 4"),
        ({"pad": (1, 1)}, "one whole number"),
    ],
)
def test_wrong_arguments_say_the_fix(arguments, message):
    with pytest.raises(MXNetError, match=message):
        ConvStepper(**arguments)


def test_the_gif_has_a_frame_for_each_step_in_which_the_window_moves(tmp_path):
    stepper = ConvStepper(np.ones((4, 4)))
    corners = []
    with Image.open(stepper.save_gif(tmp_path / "卷积.gif", seconds=0.25)) as gif:
        assert (gif.info["loop"], gif.info["duration"]) == (0, 250)
        for frame in ImageSequence.Iterator(gif):
            inputs = np.asarray(frame.convert("RGB"), int)[:, : frame.width // 3]
            corners.append(np.argwhere(abs(inputs - (255, 179, 0)).sum(axis=2) < 30).min(axis=0))
    assert np.sign(corners - corners[0]).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert stepper.state["step"] == 0


@pytest.mark.parametrize("scale", [1, 1 / 7])
def test_each_frame_of_the_gif_has_the_colours_of_the_screen(scale, tmp_path):
    random = np.random.default_rng(0)
    stepper = ConvStepper(random.integers(-9, 9, (4, 4)) * scale, random.integers(-3, 4, (3, 3)))
    with Image.open(stepper.save_gif(tmp_path / "a.gif")) as gif:
        for step, frame in enumerate(ImageSequence.Iterator(gif)):
            pixels = np.asarray(frame.convert("RGB"), int)
            wanted = np.asarray(paint(draw_step(stepper._conv, step), SCALE))
            is_flat = (ndimage.morphological_gradient(wanted, (5, 5, 1)) == 0).all(axis=2)
            assert pixels[0, 0].tolist() == [255, 255, 255]
            assert np.array_equal(pixels[is_flat], wanted[is_flat])
            assert abs(pixels - wanted).mean() < 0.2


def test_it_says_when_the_numbers_are_not_those_given():
    stepper = ConvStepper([[1, 2], [3, 4]], [[1, 2], [3, 4]])
    assert "Your" not in stepper.html()
    stepper.set(size=5, kernel=3)
    assert "Your input is repeated" in stepper.html() and "are for Kernel 2" in stepper.html()


def test_a_refused_gif_leaves_the_old_file(tmp_path):
    stepper, path = ConvStepper(), tmp_path / "slide.gif"
    path.write_bytes(b"old")
    with pytest.raises(MXNetError, match=r"\.gif"):
        stepper.save_gif(tmp_path / "lesson.ipynb")
    stepper.set(size=10, pad=1, filters=3)
    with pytest.raises(MXNetError, match="300 frames"):
        stepper.save_gif(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_tiny_input_opens_with_a_kernel_that_fits():
    assert ConvStepper([[1, 2, 3]]).output.shape == (1, 1, 1, 3)


@pytest.mark.parametrize(
    ("data", "weight", "line"),
    [
        ([[1, 3]], [[1 / 16, 1 / 16]], "= 1×0.0625 + 3×0.0625 = 0.25<"),
        ([[100, 1]], [[1 / 3, 1 / 3]], "≈ 100×0.3333 + 1×0.3333 ≈ 33.667<"),
        ([[0.1, 0.6, 0.7]], [[1, 1, -1]], "≈ 0.1×1 + 0.6×1 + 0.7×(−1) ≈ 0<"),
    ],
)
def test_a_sum_adds_up_or_is_marked(data, weight, line):
    assert line in ConvStepper(data, weight).still()
