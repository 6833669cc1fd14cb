import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit.errors import MXNetError


def test_every_pixel_counts_once_whatever_the_sizes():
    random, passes = np.random.default_rng(0), []
    images = [random.integers(0, 50 * n, (n, 7, 3), np.uint8) for n in (1, 5, 2)]

    def generate():
        passes.append(1)
        yield from images

    mean, std = ds.mean_and_std(ds.GeneratorDataset(generate, ["image"]))
    pixels = np.concatenate(images).reshape(-1, 3)
    np.testing.assert_allclose([mean, std], [pixels.mean(0), pixels.std(0)], rtol=1e-6)
    assert (passes, mean.dtype) == ([1], np.float32)


def test_batches_channels_first_and_a_large_offset():
    images = 1e9 + np.random.default_rng(0).normal(size=(6, 3, 8, 8))
    data = ds.NumpySlicesDataset({"image": images}).batch(4)
    _, std = ds.mean_and_std(data, channel_axis=-3)
    np.testing.assert_allclose(std, images.std(axis=(0, 2, 3)), rtol=1e-5)
    with pytest.raises(MXNetError, match="channel_axis=-3"):
        ds.mean_and_std(data)


def test_undecoded_or_no_pictures(pets):
    with pytest.raises(MXNetError, match="decode=True"):
        ds.mean_and_std(ds.ImageFolderDataset(pets))
    with pytest.raises(MXNetError, match="no pictures"):
        ds.mean_and_std([])


def test_both_ranges_reach_minus_one_to_one():
    pixels = np.array([0, 51, 255], np.uint8)
    for image in (pixels, pixels / 255):
        np.testing.assert_allclose(ds.to_signed_unit(image), [-1, -0.6, 1], atol=1e-6)
        assert ds.to_signed_unit(image).dtype == np.float32
    for image in (pixels.astype(float), pixels.astype(int), ds.to_signed_unit(pixels)):
        with pytest.raises(MXNetError, match="uint8 0-255 or floats 0-1"):
            ds.to_signed_unit(image)


def test_an_endless_dataset_is_refused():
    with pytest.raises(MXNetError, match="endless"):
        ds.mean_and_std(ds.NumpySlicesDataset(np.zeros((1, 2, 2, 1)), "image").repeat())
