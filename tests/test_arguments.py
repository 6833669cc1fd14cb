"""An error names the argument that the user wrote, not the one that it is handed on as."""

from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import ndkit as mx
from ndkit import image, transforms
from ndkit.cli import main
from ndkit.gluon import nn
from ndkit.gluon.data import DataLoader
from ndkit.gluon.data.vision import transforms as gluon_transforms

RECORDS = {"path_imgrec": "absent.rec", "data_shape": (3, 8, 8), "batch_size": 1}


@pytest.mark.parametrize(
    ("make", "given", "names"),
    [
        (DataLoader, {"dataset": [1], "batch_size": 1}, "num_workers prefetch batch_size"),
        (mx.dataset.NumpySlicesDataset, {"data": [1]}, "num_parallel_workers"),
        (mx.io.ImageRecordIter, RECORDS, "random_h random_s random_l pca_noise pad dtype"),
        (image.CreateAugmenter, {"data_shape": (3, 8, 8)}, "inter_method rand_gray hue"),
        (image.CastAug, {}, "typ"),
        (gluon_transforms.Cast, {}, "dtype"),
        (gluon_transforms.RandomResizedCrop, {"size": 8}, "interpolation scale"),
        (transforms.Resize, {}, "size short_edge"),
        (transforms.RandomCrop, {}, "size"),
        (nn.Conv2D, {"channels": 1, "kernel_size": 1}, "channels kernel_size strides padding"),
        (nn.Conv2D, {"channels": 1, "kernel_size": 1}, "dilation groups activation in_channels"),
        (nn.MaxPool2D, {}, "pool_size strides padding"),
        (nn.Dense, {"units": 1}, "units in_units"),
        (nn.Dropout, {}, "rate"),
    ],
)
def test_in_python(make, given, names):
    for name in names.split():
        with pytest.raises(mx.MXNetError, match=rf"^{name}\b"):
            make(**{**given, name: -7})


def test_in_a_training_script():
    args = SimpleNamespace(batch_size=1, image_shape="3,8,8", data_train="a.rec", max_random_h=500)
    with pytest.raises(mx.MXNetError, match=r"^--max-random-h must be from 0 to 180"):
        mx.io.get_rec_iter(args)


@pytest.mark.parametrize("flag", ["--workers", "--short-edge", "--test-ratio", "--quality"])
def test_in_a_command(flag, tmp_path):
    arguments = ["pack", mx.samples.folder() / "test", tmp_path / "out.rec", flag, -7]
    assert f"{flag} must be" in CliRunner().invoke(main, list(map(str, arguments))).output
