import re

import numpy as np
import pytest
from scipy import ndimage

from ndkit import MXNetError, nd, viz
from ndkit.explore import KernelLab
from ndkit.formats import picture
from ndkit.viz.pixels import to_pixels

PHOTO = np.random.default_rng(0).integers(0, 256, (12, 17, 3), np.uint8)
LOPSIDED = np.random.default_rng(1).integers(-3, 5, (5, 5))
SCIPY = {"repeat edge": "nearest", "zeros": "constant", "reflect": "mirror", "wrap": "wrap"}


@pytest.mark.parametrize("border", [*SCIPY, "none"])
def test_it_correlates_as_scipy_does(border):
    lab = KernelLab(nd.array(PHOTO, dtype="uint8"), LOPSIDED)
    lab.set(border=border)
    mode = SCIPY.get(border, "wrap")
    expected = ndimage.correlate(PHOTO.astype(float), LOPSIDED[:, :, None], mode=mode)
    expected = expected[2:-2, 2:-2] if border == "none" else expected
    np.testing.assert_allclose(lab.result, expected, atol=1e-2)
    np.testing.assert_array_equal(lab.after.pixels, expected.clip(0, 255))
    assert lab.after.caption == f"After: {expected.shape[0]} × {expected.shape[1]}"


def test_it_says_when_signed_colours_make_the_picture_grey():
    assert KernelLab(PHOTO, "Sobel").before.caption == "Made grey: 12 × 17"


def test_a_typed_kernel_of_zeros_gives_black():
    assert not KernelLab(PHOTO, np.zeros((3, 3))).after.pixels.any()


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("Prewitt", [[-1, 0, 1]] * 3),
        ("Sobel", [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]),
        ("Laplacian", [[0, -1, 0], [-1, 4, -1], [0, -1, 0]]),
        ("Laplacian (8)", [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]]),
        ("Sharpen", [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
        ("Box blur", np.full((3, 3), 1 / 9)),
        ("Gaussian", ndimage.gaussian_filter(np.pad([[1.0]], 1), 1, radius=1, mode="constant")),
    ],
)
def test_named_kernels_are_the_textbook_ones_and_keep_their_sum_at_any_size(name, weights):
    lab = KernelLab(PHOTO, name)
    np.testing.assert_allclose(lab.kernel, weights, atol=1e-6)
    lab.set(size=7)
    assert lab.kernel.shape == (7, 7)
    assert lab.kernel.sum() == pytest.approx(np.sum(weights), abs=1e-5)


def test_a_quarter_turn_gives_horizontal_edges():
    lab = KernelLab(PHOTO, "Sobel")
    lab.set(angle=90)
    assert lab.kernel.tolist() == [[-1, -2, -1], [0, 0, 0], [1, 2, 1]]


def test_typing_makes_a_custom_kernel_and_nonsense_is_refused():
    lab = KernelLab(PHOTO, "Identity")
    lab.controls["weights"].value = [["1/4", "−2", " "], [0, 1, 0], [0, 0, 0]]
    assert (lab.state["kind"], lab.state["weights"][0]) == ("Custom", [0.25, -2, 0])
    for nonsense in ("abc", "1/0", "nan", "1e9", "1,5"):
        lab.controls["weights"].value = [[nonsense, 0, 0]] * 3
        assert isinstance(lab.error, MXNetError)
        assert lab.state["weights"][0] == [0.25, -2, 0]


def type_in(lab, place, text):
    """Send what the editor's script does, as the text is typed and the box is left."""
    editor = lab.controls["weights"]
    edits = [("type" if n > 1 else "start", text[:n]) for n in range(1, len(text) + 1)]
    for action, entry in [*edits, ("finish", text)]:
        message = {"number": editor.answered + 1, "action": action, "place": place, "entry": entry}
        editor._handle_custom_msg(message, [])


@pytest.mark.parametrize("text", ["2000", "0,5", "1/0", "3x", "1/", "-", "1e9", "nan"])
def test_a_refused_weight_leaves_the_old_one_and_the_message_stays(text):
    lab = KernelLab(PHOTO, "Sobel")
    start = lab.state
    type_in(lab, [0, 1], text)
    assert lab.state == start
    type_in(lab, [0, 0], "7")
    assert "The old weight stays" in str(lab.error)
    type_in(lab, [0, 1], "0.5")
    assert (lab.error, lab.state["weights"][1]) == (None, [-2, 7, 0.5])


def test_typed_weights_outlive_a_preset_and_the_size_slider():
    lab = KernelLab(PHOTO, "Identity")
    type_in(lab, [-2, -2], "-3")  # typed in a 5x5 grid that has shrunk since
    typed = lab.kernel
    assert (typed[0, 0], typed[2, 2]) == (-3, 1)
    lab.set(size=3)
    lab.set(size=5)
    np.testing.assert_array_equal(lab.kernel, typed)
    lab.preset("Too bright")
    lab.preset("Edges")
    lab.controls["kind"].value = "Custom"
    np.testing.assert_array_equal(lab.kernel, typed)


@pytest.mark.parametrize(("border", "pin"), [("zeros", (4, 5)), ("none", (5, 6))])
def test_either_picture_moves_the_pin_every_time(border, pin):
    lab = KernelLab(PHOTO)
    lab.set(border=border)
    for _ in range(2):
        lab.after.value = (4, 5)
        assert lab.state["pin"] == pin
        lab.before.value = (0, 0)
        assert lab.state["pin"] == (0, 0)


def test_oblong_weights_are_centred_as_in_scipy():
    lab = KernelLab(PHOTO)
    lab.set(weights=np.array([[1, 2]]), channel="green")
    expected = ndimage.correlate(PHOTO[:, :, 1].astype(float), [[1, 2]], mode="nearest")
    np.testing.assert_allclose(lab.result[:, :, 0], expected)


def test_state_returns_to_a_custom_kernel():
    lab = KernelLab(PHOTO, LOPSIDED)
    saved = lab.state
    lab.preset("Blur")
    lab.set(**saved)
    np.testing.assert_array_equal(lab.kernel, LOPSIDED)


def test_the_arithmetic_follows_the_pointer_and_returns_to_the_pin():
    lab = KernelLab(PHOTO, [[0, 0, 0], [-2, 0, 3], [0, 0, 0]])
    lab.set(pin=(4, 5), border="none")
    left, right = PHOTO[4, [4, 6], 0].astype(int)
    pinned = lab.html()
    assert f"−2×{left} + 3×{right} = " in pinned
    assert f">{3 * right - 2 * left}<".replace("-", "−") in pinned
    lab.after.hover = (0, 0)
    assert "Pixel [1, 1]" in lab.html()
    lab.after.hover = None
    assert lab.html() == pinned


@pytest.mark.parametrize("preset", KernelLab.presets)
def test_the_code_reproduces_what_is_shown(preset, tmp_path, monkeypatch):
    path = tmp_path / "it's 猫.png"
    path.write_bytes(picture.encode(np.tile(PHOTO, (2, 40, 1))))
    lab, shown, names = KernelLab(path), [], {}
    lab.preset(preset)
    monkeypatch.setattr(viz, "show", lambda data, limits: shown.append(to_pixels(data, limits)))
    exec(lab.code(), names)
    assert lab.picture.shape[1] == 512
    np.testing.assert_allclose(names["copied"].asnumpy(), lab.result, atol=1e-2)
    np.testing.assert_allclose(shown[0], lab.after.pixels.astype(int), atol=2)


def test_a_picture_smaller_than_the_kernel():
    lab = KernelLab(PHOTO[:1, :2], "Box blur")
    lab.set(size=7, border="none")
    assert "does not fit" in str(lab.error)
    assert lab.after.pixels.size == 0
    lab.set(border="reflect")
    assert (lab.error, lab.result.shape) == (None, (1, 2, 3))


@pytest.mark.parametrize("kernel", ["Median", np.ones((9, 9)), np.ones((2, 3, 3)), [[np.inf]]])
def test_a_wrong_kernel_is_refused(kernel):
    with pytest.raises(MXNetError):
        KernelLab(PHOTO, kernel)


@pytest.mark.parametrize(
    ("weight", "cell", "line"),
    [
        (1 / 16, "0.0625", "0.0625×1 + 0.0625×1 + 0.0625×1 = 0.1875"),
        (1 / 3, "≈0.333", "0.3333×1 + 0.3333×1 + 0.3333×1 ≈ 1"),
    ],
)
def test_a_weight_is_exact_or_marked_wherever_it_is_shown(weight, cell, line):
    lab = KernelLab(np.ones((5, 5), np.uint8), [[weight] * 3])
    assert lab.controls["weights"].cells[4]["text"] == cell
    assert line in re.sub(r"<[^>]*>", "", lab.html())
