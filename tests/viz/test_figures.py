import numpy as np
import pytest

from ndkit import MXNetError, nd, viz
from ndkit.viz.pixels import NEGATIVE, NOT_A_NUMBER, POSITIVE, ZERO, to_pixels

PHOTO = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)


@pytest.mark.parametrize(
    "picture",
    [
        PHOTO,
        PHOTO.tolist(),
        PHOTO.transpose(2, 0, 1),
        PHOTO.transpose(2, 0, 1)[None] / 255,
        PHOTO.astype(np.float16),
        np.dstack([PHOTO, PHOTO[:, :, 0]]),
        nd.array(PHOTO) / 255,
    ],
)
def test_every_layout_and_range_shows_the_same_pixels(shown, picture):
    viz.show(picture)
    np.testing.assert_array_equal(shown.pictures[0], PHOTO)


def test_real_mxnet_arrays(shown, mxnet):
    viz.grid(mxnet.nd.array(PHOTO[None]), mxnet.nd.array([7]))
    np.testing.assert_array_equal(shown.pictures[0], PHOTO)
    assert shown.words == ["7"]


def test_signed_data_is_white_at_zero_and_nan_stands_out():
    assert to_pixels([[-2, 0, 2, np.nan, np.inf]])[0].tolist() == [
        list(colour) for colour in (NEGATIVE, ZERO, POSITIVE, NOT_A_NUMBER, POSITIVE)
    ]


def test_limits_clip_and_never_wrap():
    assert to_pixels(np.uint8([[0, 15, 200]]), (10, 20))[0, :, 0].tolist() == [0, 128, 255]
    assert to_pixels(np.int8([[-128, 0]]))[0].tolist() == [list(NEGATIVE), list(ZERO)]


def test_the_caption_says_what_the_colours_mean(shown):
    viz.show([[-1.0, 4.0]])
    assert "(1, 2) float64, −1 to 4; blue is −4, white 0, red 4" in shown.html


def test_a_large_photo_is_not_stored_whole(shown):
    viz.show(np.zeros((1500, 2000, 3), np.uint8))
    assert shown.pictures[0].shape == (600, 800, 3)


def test_labels_stay_text(shown):
    viz.grid({"猫": PHOTO, '<b x="1">': PHOTO[:, :, 0]})
    assert "猫" in shown.words
    assert "<b x" not in shown.html
    assert len(shown.pictures) == 2


@pytest.mark.parametrize("shape", [(5, 8, 9), (1, 5, 8, 9), (5, 1, 8, 9), (5, 8, 9, 3)])
def test_grid_takes_batches_and_feature_maps(shown, shape):
    viz.grid(np.zeros(shape))
    assert [picture.shape for picture in shown.pictures] == [(8, 9, 3)] * 5


def test_small_kernels_show_their_numbers(shown):
    viz.kernels(nd.array([[-1, 0.5], [0, 2]]), ["mine"])
    assert shown.words == ["−1", "0.5", "0", "2", "mine"]


def test_a_layers_kernels_share_one_scale(shown):
    weights = np.ones((2, 3, 5, 5))
    weights[1] = 0
    viz.kernels(weights)
    assert [picture[0, 0].tolist() for picture in shown.pictures] == [[255] * 3, [128] * 3]


@pytest.mark.parametrize(
    ("call", "fix"),
    [
        (lambda: viz.show("cat.jpg"), "imread"),
        (lambda: viz.show(np.zeros(784)), "reshape"),
        (lambda: viz.show(np.zeros((2, 3, 8, 8))), "viz.grid"),
        (lambda: viz.show(np.zeros((8, 8, 8))), "channels"),
        (lambda: viz.show(np.zeros((0, 4))), "no side of 0"),
        (lambda: viz.show([[1, 2], [3]]), "differ in length"),
        (lambda: viz.show(PHOTO, limits=(1, 1)), "low below high"),
        (lambda: viz.grid(PHOTO), "viz.show"),
        (lambda: viz.grid([]), "got none"),
        (lambda: viz.grid(iter(lambda: PHOTO.tolist(), None)), "slice"),
        (lambda: viz.grid([PHOTO], ["a", "b"]), "1 pictures but 2 labels"),
        (lambda: viz.kernels(np.zeros(9)), "reshape"),
        (lambda: viz.source(len), "no Python source"),
    ],
)
def test_mistakes_name_the_fix(call, fix):
    with pytest.raises(MXNetError, match=fix):
        call()


def test_source_is_highlighted_and_escaped(shown):
    def smaller(a, b):
        return a < b

    viz.source(smaller)
    assert shown.words == ["def", "smaller", "(a,", "b):", "return", "a", "&lt;", "b"]
    assert "keyword-color" in shown.html
