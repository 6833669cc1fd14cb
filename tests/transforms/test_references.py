"""Each transform against scikit-image, Pillow, SciPy or NumPy, on a picture that is not square."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from scipy import ndimage
from skimage import color, filters, transform

from ndkit import transforms as T
from ndkit.transforms import Inter


def gap(result, expected):
    assert np.shape(result) == np.shape(expected)
    return np.abs(np.asarray(result, float) - np.asarray(expected, float))


@pytest.mark.parametrize(
    ("inter", "pillow", "size", "mean_gap"),
    [
        (Inter.NEAREST, Image.NEAREST, (300, 453), 0),
        (Inter.NEAREST, Image.NEAREST, (20, 151), 0),
        (Inter.LINEAR, Image.BILINEAR, (170, 200), 0.3),
        (Inter.CUBIC, Image.BICUBIC, (170, 200), 0.8),
        (Inter.LANCZOS, Image.LANCZOS, (170, 200), 0.8),
        (Inter.AREA, Image.BOX, (25, 151), 0.3),
    ],
)
def test_resize_like_pillow(cat, inter, pillow, size, mean_gap):
    expected = Image.fromarray(cat).resize(size[::-1], pillow)
    assert gap(T.Resize(size, inter)(cat), expected).mean() <= mean_gap


@pytest.mark.parametrize("size", [(1, 2), (20, 30), (20, 31), (40, 59), (17, 23), (40, 60)])
def test_shrinking_gives_exactly_opencvs_pixels(size):
    noise = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    expected = cv2.resize(noise, size[::-1], interpolation=cv2.INTER_AREA)
    np.testing.assert_array_equal(T.Resize(size)(noise), expected, strict=True)


def test_resize_like_scikit_image(cat):
    expected = transform.resize(cat, (37, 90), order=1, anti_aliasing=False, preserve_range=True)
    assert gap(T.Resize((37, 90), Inter.LINEAR)(cat), expected).max() <= 1
    assert T.Resize(50)(cat).shape == (50, 75, 3)
    assert T.Resize(50)(cat.swapaxes(0, 1)).shape == (75, 50, 3)


def test_crops_and_flips_like_pillow(cat):
    pil = Image.fromarray(cat)
    assert np.array_equal(T.CenterCrop((20, 30))(cat), pil.crop((60, 40, 90, 60)))
    assert np.array_equal(T.RandomHorizontalFlip(1)(cat), ImageOps.mirror(pil))
    assert np.array_equal(T.RandomVerticalFlip(1)(cat), ImageOps.flip(pil))
    result, at = T.RandomCrop((20, 30)).record(cat)
    box = at["left"], at["top"], at["left"] + 30, at["top"] + 20
    assert np.array_equal(result, pil.crop(box))


def test_random_crop_reaches_every_offset(cat):
    drawn = {tuple(T.RandomCrop((99, 149)).draw(cat).values()) for _ in range(100)}
    assert drawn == {(top, left) for top in range(2) for left in range(3)}


def test_random_resized_crop_keeps_to_its_ranges(cat):
    crop = T.RandomResizedCrop((30, 40), scale=(0.2, 0.3), ratio=(1.5, 2))
    for _ in range(20):
        result, box = crop.record(cat)
        top, left, height, width = box.values()
        assert 0.19 < height * width / (100 * 151) < 0.31
        assert 1.45 < width / height < 2.05
        assert np.array_equal(result, T.Resize((30, 40))(cat[top:, left:][:height, :width]))
    impossible = T.RandomResizedCrop(8, scale=(1, 1), ratio=(1, 1))
    assert impossible.draw(cat) == {"top": 0, "left": 25, "height": 100, "width": 100}


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_pad_like_numpy(cat, mode):
    expected = np.pad(cat, [(1, 2), (3, 4), (0, 0)], mode)
    assert np.array_equal(T.Pad((1, 2, 3, 4), mode=mode)(cat), expected)


def test_pad_with_a_colour_like_pillow(cat):
    expected = ImageOps.expand(Image.fromarray(cat), (5, 2), (255, 0, 9))
    assert np.array_equal(T.Pad((2, 5), (255, 0, 9))(cat), expected)


def test_rotation_like_scikit_image_and_pillow(cat):
    result = T.RandomRotation((30, 30), fill_value=127)(cat)
    assert gap(result, transform.rotate(cat, 30, cval=127, preserve_range=True)).mean() < 0.3
    pillow = Image.fromarray(cat).rotate(30, Image.BILINEAR, fillcolor=(127,) * 3)
    assert gap(result, pillow).mean() < 0.8


def test_affine_like_scikit_image(cat):
    step = transform.AffineTransform
    moves = (
        step(translation=(-75, -49.5))
        + step(rotation=np.radians(-20))
        + step(scale=(1.2, 1.8))
        + step(matrix=np.array([[1, 0.2, 0], [0, 1, 0], [0, 0, 1]]))
        + step(translation=(75 + 15.1, 49.5 - 20))
    )
    params = {"angle": 20, "scale": 1.5, "aspect": 1.5, "shear": 0.2, "down": -0.2, "right": 0.1}
    expected = transform.warp(cat, moves.inverse, preserve_range=True)
    assert gap(T.RandomAffine().replay(cat, params), expected).mean() < 0.3


@pytest.mark.parametrize("factor", [0, 0.4, 3])
@pytest.mark.parametrize(
    ("ours", "pillow"),
    [
        (T.RandomBrightness, ImageEnhance.Brightness),
        (T.RandomContrast, ImageEnhance.Contrast),
        (T.RandomSaturation, ImageEnhance.Color),
    ],
)
def test_colour_like_pillow(cat, ours, pillow, factor):
    expected = pillow(Image.fromarray(cat)).enhance(factor)
    assert gap(ours((factor, factor))(cat), expected).max() <= 2
    assert gap(ours((factor, factor))(cat / 255) * 255, expected).max() <= 2.1


def test_grey_like_pillow(cat):
    assert gap(T.Grayscale()(cat)[:, :, 0], Image.fromarray(cat).convert("L")).max() <= 1


def test_hue_like_scikit_image(cat):
    hsv = color.rgb2hsv(cat)
    hsv[:, :, 0] = (hsv[:, :, 0] - 40 / 180) % 1
    expected = color.hsv2rgb(hsv)
    assert gap(T.RandomHLS().replay(cat / 255, {"hue": -40}), expected).max() < 1e-4
    assert gap(T.RandomHLS().replay(cat, {"hue": -40}), expected * 255).mean() < 1


def test_hls_shifts_stop_at_the_ends():
    red = np.array([[[255, 0, 0]]], np.uint8)
    hls = T.RandomHLS(wrap_hue=False)
    assert gap(hls.replay(red, {"hue": -60}), red).max() <= 1
    assert hls.replay(red, {"lightness": 200}).tolist() == [[[255, 255, 255]]]
    assert np.ptp(hls.replay(red, {"saturation": -255})) == 0
    assert hls.replay(red[:, :, :1], {"lightness": -5}).item() == 250


def test_blur_like_scikit_image(cat):
    expected = filters.gaussian(cat, 2, mode="mirror", channel_axis=2, preserve_range=True)
    assert gap(T.GaussianBlur(2)(cat), expected).max() < 1.5


def test_convolve_like_scipy(cat):
    kernel = np.array([[1, 0, -2], [3, 0, -1.5]])
    expected = ndimage.correlate(cat.astype(float), kernel[:, :, None], mode="mirror")
    assert gap(T.Convolve(kernel)(cat.astype(np.float32)), expected).max() < 1e-3
    assert gap(T.Convolve(kernel, 128)(cat), (expected + 128).clip(0, 255)).max() <= 0.5


def test_noise_has_its_sigma_and_does_not_wrap():
    noise = T.GaussianNoise(0.1)
    assert noise(np.full((90, 70), 128, np.uint8)).std() == pytest.approx(25.5, rel=0.05)
    assert noise(np.full((90, 70), 255, np.uint8)).min() > 128


def test_erasing_paints_just_the_box_it_reports(cat):
    result, box = T.RandomErasing(1, scale=(0.2, 0.2), fill_value=255).record(cat)
    rows, columns = np.nonzero((result != cat).any(axis=2))
    assert [rows.min(), columns.min(), np.ptp(rows) + 1, np.ptp(columns) + 1] == [*box.values()]
    assert len(rows) / (100 * 151) == pytest.approx(0.2, abs=0.01)


def test_normalize_in_either_layout(cat):
    mean, std = np.array([0.5, 0.4, 0.3]), np.array([0.2, 0.3, 0.4])
    expected = ((cat / 255 - mean) / std).transpose(2, 0, 1)
    first = T.Compose([T.ToTensor(), T.Normalize(mean, std)])(cat)
    last = T.Compose([T.Normalize(mean * 255, std * 255), T.HWC2CHW()])(cat)
    assert first.dtype == last.dtype == np.float32
    assert max(gap(first, expected).max(), gap(last, expected).max()) < 1e-5
