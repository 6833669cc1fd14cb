"""Shrinking averages, ranges and channels are taken for what they are, and masks keep labels."""

import numpy as np
import pytest
from PIL import Image

from ndkit import MXNetError, image, nd
from ndkit import transforms as T
from ndkit.dataset import fitting
from ndkit.gluon.data.vision import transforms as gluon

STRIPES = np.tile(np.array([0, 255, 0], np.uint8), (900, 300))[:, :, None]
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@pytest.mark.parametrize(
    "shrink",
    [
        T.Resize(100),
        T.Resize((1000, 100)),
        T.Resize((1000, 100), T.Inter.AREA),
        T.RandomResizedCrop(100, scale=(1, 1), ratio=(1, 1)),
        T.Compose([T.RandomAffine(scale=(1 / 9, 1 / 9)), T.CenterCrop(90)]),
        lambda picture: fitting.stretch(picture, 1000, 100),
    ],
)
def test_shrinking_averages(shrink):
    assert np.abs(shrink(STRIPES).astype(int) - 85).max() <= 1


def test_a_named_interpolation_and_mxnets_spellings_keep_their_pixels():
    assert T.Resize(100, T.Inter.LINEAR)(STRIPES).min() == 255
    assert gluon.Resize(100)(nd.array(STRIPES, dtype="uint8")).min().item() == 255


def test_a_smoothed_warp_lands_where_a_plain_one_does():
    ramp = np.add.outer(np.arange(90), 2 * np.arange(61)).astype("float32") / 255
    params = {"angle": 20, "scale": 0.4, "aspect": 1.3, "right": 0.05}
    smooth, plain = (
        T.RandomAffine(interpolation=i).replay(ramp, params) for i in (None, T.Inter(1))
    )
    np.testing.assert_allclose(smooth[38:52, 29:38], plain[38:52, 29:38], atol=0.002)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda cat: T.Normalize(*IMAGENET)(cat.astype("float32")),
        lambda cat: T.Normalize(0.5)(cat),
        lambda cat: T.Normalize(0, 255)(cat / 255),
        lambda cat: gluon.Normalize(*IMAGENET)(nd.array(cat.transpose(2, 0, 1))),
        lambda cat: image.color_normalize(nd.array(cat), *map(nd.array, IMAGENET)),
        lambda cat: image.color_normalize(nd.array(cat / 255), 123),
        lambda cat: gluon.ToTensor()(nd.array(cat / 255)),
        lambda cat: image.CreateAugmenter((3, 8, 8), pca_noise=0.1)[-1](nd.array(cat / 255)),
    ],
)
def test_the_other_range_is_refused(cat, mistake):
    with pytest.raises(MXNetError, match="0-1"):
        mistake(cat)


def test_a_picture_that_strays_a_little_from_0_to_1_is_normalised(cat):
    sharp = T.Convolve([[-2, 5, -2]])(cat / 255)
    assert sharp.max() > 1
    np.testing.assert_allclose(T.Normalize(0.5, 0.5)(sharp), 2 * sharp - 1, atol=1e-5)


def test_sixteen_bits_are_scaled():
    deep = Image.fromarray(np.array([[0, 13107, 65535]], np.uint16))
    np.testing.assert_allclose(T.ToTensor()(deep), [[[0, 0.2, 1]]], atol=1e-6)


COLOUR = [
    *(kind((0.5, 0.5)) for kind in (T.RandomBrightness, T.RandomContrast, T.RandomSaturation)),
    *(T.RandomHLS(90, 90, 90), T.Grayscale(), T.GaussianNoise(0.2), T.Convolve([[-1, 0, 1]])),
    *(image.ColorJitterAug(0.9, 0.9, 0.9), image.HueJitterAug(0.9), image.RandomGrayAug(1)),
    gluon.RandomHue(0.5),
]


@pytest.mark.parametrize("transform", COLOUR, ids=repr)
def test_alpha_is_not_a_colour_and_grey_stays_grey(cat, transform):
    assert transform(nd.array(cat[:, :, :1], dtype="uint8")).shape == (*cat.shape[:2], 1)
    rgba = np.dstack([cat, np.full(cat.shape[:2], 200, np.uint8)])
    try:
        result = transform(nd.array(rgba, dtype="uint8")).asnumpy()
    except MXNetError as error:
        assert "4 channels" in str(error)
    else:
        assert set(result[:, :, 3].ravel()) == {200}
        assert not np.array_equal(result[:, :, :3], cat)


def test_a_grey_fill_is_opaque():
    assert T.Pad(1, 127)(np.zeros((1, 1, 4), np.uint8))[0, 0].tolist() == [127, 127, 127, 255]


RECIPES = [
    T.RandomRotation((30, 30), fill_value=127),
    T.RandomAffine(20, (0.4, 0.4), 0.2, 0.1, 0.1),
    T.RandomResizedCrop((37, 41), scale=(0.8, 1)),
    T.RandomCrop(200, enlarge=True),
    T.Compose([T.Resize(25), T.Pad(2, 9), T.RandomBrightness((1.5, 1.5)), T.GaussianBlur(2)]),
    T.RandomApply([T.RandomChoice([T.GaussianNoise(0.1), T.RandomErasing(1, fill_value=9)])], 1),
    T.Compose([T.RandomHLS(9, 9, 9), np.fliplr, T.ToTensor(), T.Normalize(0.5, 0.5)]),
]


@pytest.mark.parametrize("recipe", RECIPES, ids=repr)
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_a_mask_keeps_its_labels(cat, recipe, dtype):
    mask = (7 * (cat[:, :, 0] > cat[:, :, 0].mean())).astype(dtype)
    result, params = recipe.record(cat)
    for given in (mask, nd.array(mask[:, :, None], dtype=dtype)):
        moved = np.asarray(recipe.replay(given, params))
        assert set(moved.ravel()) == {0, 7}
        assert moved.size == result.size // 3


def test_a_mask_lands_on_its_picture_and_a_picture_is_not_taken_for_a_mask(cat):
    recipe = T.Compose([T.RandomRotation((30, 30)), T.RandomBrightness((0.5, 0.5))])
    shape = np.zeros((60, 90), np.uint8)
    shape[10:40, 20:50] = 200
    result, params = recipe.record(shape)
    assert np.array_equal(recipe.replay(shape.copy(), params), result)
    assert np.mean((recipe.replay(shape // 200, params) == 1) == (result > 50)) > 0.99
    assert recipe.replay(shape // 2, params, mask=False).max() == 50
    assert recipe.replay(cat[:, :, 0], params).max() <= 128
    assert set(recipe.replay(shape, dict(params), mask=True).ravel()) == {0, 200}


def test_a_function_that_would_change_a_masks_labels_is_refused(cat):
    recipe = T.Compose([lambda picture: picture // 2])
    with pytest.raises(MXNetError, match="new label 3"):
        recipe.replay(np.full((4, 4), 7, np.uint8), recipe.record(cat)[1])
