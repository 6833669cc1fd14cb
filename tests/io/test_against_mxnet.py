"""The same files and arguments, through ndkit and through real MXNet."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ks_2samp

import ndkit
from ndkit.formats import picture
from ndkit.io.script import level_arguments

SHAPE = (3, 24, 32)


def both(mxnet, rec, **options):
    options = {"path_imgrec": rec, "data_shape": SHAPE, "batch_size": 5, "verbose": 0, **options}
    return [mx.io.ImageRecordIter(**options) for mx in (ndkit, mxnet)]


def pixels(iterator):
    return np.concatenate([batch.data[0].asnumpy() for batch in iterator])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mean_r": 123.68, "mean_g": 116.779, "mean_b": 103.939, "std_r": 2, "std_b": 3},
        {"mean_g": 100, "scale": 0.5, "mirror": True},
        {"data_shape": (1, 24, 32), "mean_r": 9},
        {"data_shape": (3, 64, 50)},
        {"data_shape": (3, 40, 120)},
        {"resize": 28},
        {"resize": 28, "inter_method": 3},
        {"pad": 9, "fill_value": 127, "data_shape": (3, 44, 60)},
        {"rotate": 30, "min_random_scale": 1.5, "max_random_scale": 1.5, "data_shape": (3, 44, 60)},
        {"min_aspect_ratio": 1.5, "max_aspect_ratio": 1.5},
        {"min_random_scale": 0.7, "max_random_scale": 0.7},
    ],
    ids=str,
)
def test_batches_without_randomness_match(mxnet, rec, options):
    ours, theirs = map(pixels, both(mxnet, rec, **options))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert np.abs(ours - theirs).max() <= 4
    assert np.abs(ours - theirs).mean() <= 0.1


def test_the_first_epoch_matches(mxnet, rec, epoch):
    ours, theirs = both(mxnet, rec, batch_size=3)
    assert epoch(ours) == epoch(theirs)


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("part", range(3))
def test_parts_match(mxnet, rec, epoch, indexed, part):
    index = {"path_imgidx": str(Path(rec).with_suffix(".idx"))} if indexed else {}
    ours, theirs = both(mxnet, rec, batch_size=1, num_parts=3, part_index=part, **index)
    assert epoch(ours) == epoch(theirs)


@pytest.fixture(scope="module")
def ramp_rec(write_rec):
    """1,000 copies of a picture whose red tells the column and whose green tells the row."""
    rows, columns = np.mgrid[:48, :64]
    ramp = np.dstack([60 + 2 * columns, 40 + 3 * rows, np.full_like(rows, 90)]).astype(np.uint8)
    return write_rec([picture.encode(ramp)] * 1000)


def features(batch):
    """For each picture: its mean colour, and how red and green change across it and down it."""
    left, right = np.split(batch[:, :2], 2, axis=3)
    top, bottom = np.split(batch[:, :2], 2, axis=2)
    return np.hstack([part.mean(axis=(2, 3)) for part in (batch, right - left, bottom - top)])


@pytest.mark.parametrize(
    "options",
    [
        *map(level_arguments, (1, 2, 3)),
        {"random_h": 36},
        {"random_s": 50},
        {"random_l": 50},
        {"max_rotate_angle": 10},
        {"max_shear_ratio": 0.3},
        {"max_aspect_ratio": 0.25},
        {"min_random_scale": 0.6, "max_random_scale": 1.4},
        {"pad": 4, "rand_crop": True},
        {"random_resized_crop": True, "min_random_area": 0.2, "max_aspect_ratio": 0.25},
        {"brightness": 0.4, "contrast": 0.4},
        {"pca_noise": 0.3},
    ],
    ids=str,
)
def test_random_settings_match_in_distribution(mxnet, ramp_rec, options):
    ours, theirs = (features(pixels(it)) for it in both(mxnet, ramp_rec, batch_size=50, **options))
    # The jitter stops a difference in rounding from counting as one in distribution.
    jitter = np.random.default_rng(0).normal(0, 0.3, ours.shape)
    distances = ks_2samp(ours + jitter, theirs + jitter).statistic
    assert distances.max() < 0.1  # by chance, two samples differ by more once in 10,000 times


@pytest.mark.parametrize("handle", ["pad", "discard", "roll_over"])
@pytest.mark.parametrize("batch_size", [3, 4, 5])
def test_ndarray_iter_matches(mxnet, epoch, handle, batch_size):
    data, label = np.arange(60).reshape(10, 2, 3), np.arange(10)
    ours, theirs = (
        mx.io.NDArrayIter([data, data], label, batch_size, last_batch_handle=handle)
        for mx in (ndkit, mxnet)
    )
    assert repr(ours.provide_data) == repr(theirs.provide_data)
    for _ in range(3):
        real = [(labels, 0 if handle == "roll_over" else pad) for labels, pad in epoch(theirs)]
        assert epoch(ours) == real
