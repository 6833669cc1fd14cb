"""Whole pipelines over files, in the style of MindSpore's programs."""

import numpy as np
import pytest
from PIL import Image

import ndkit as mx
import ndkit.dataset as ds
from ndkit.errors import FormatError
from ndkit.transforms import Inter, c_transforms, py_transforms


@pytest.fixture
def folder(tmp_path):
    for n in range(6):
        path = tmp_path / "ab"[n % 2] / f"{n}.png"
        path.parent.mkdir(exist_ok=True)
        pixels = np.random.default_rng(n).integers(256, size=(20 + n, 30, 3), dtype="uint8")
        Image.fromarray(pixels).save(path)
    return tmp_path


def test_resizing_decoded_pictures(folder):
    resize = c_transforms.Resize(size=(8, 12), interpolation=Inter.LINEAR)
    data = ds.ImageFolderDatasetV2(folder, decode=True).map(
        input_columns="image", operations=resize
    )
    batches = list(data.batch(4).create_dict_iterator())
    assert [batch["image"].shape for batch in batches] == [(4, 8, 12, 3), (2, 8, 12, 3)]
    assert batches[0]["label"].tolist() == [0, 0, 0, 1]


def test_random_crops_depend_on_the_seed_and_not_on_the_workers(folder):
    steps = [
        py_transforms.Decode(),
        py_transforms.RandomCrop(size=(8, 8)),
        py_transforms.ToTensor(),
    ]
    compose = py_transforms.ComposeOp(steps)

    def crops(seed, workers):
        mx.random.seed(seed)
        data = ds.ImageFolderDatasetV2(folder, num_parallel_workers=workers).shuffle(buffer_size=99)
        data = data.map(input_columns="image", operations=compose(), num_parallel_workers=workers)
        return np.array([row["image"] for row in data.repeat(2).create_dict_iterator()])

    assert crops(1, None).shape == (12, 3, 8, 8)
    assert np.array_equal(crops(1, None), crops(1, 4))
    assert not np.array_equal(crops(1, 4), crops(2, 4))


def test_a_damaged_file_is_named_from_inside_a_worker(folder):
    (folder / "b" / "3.png").write_bytes((folder / "b" / "3.png").read_bytes()[:200])
    data = (
        ds.ImageFolderDataset(folder).shuffle().map(c_transforms.Decode(), num_parallel_workers=2)
    )
    with pytest.raises(FormatError, match=r"map\(Decode\) failed on .*3\.png"):
        list(data.prefetch())


def test_ndarrays_go_in_and_numpy_comes_out():
    data = ds.NumpySlicesDataset(mx.nd.arange(3), "x").map(lambda x: mx.nd.array([x, x]) * 2)
    (batch,) = next(iter(data.batch(3)))
    assert isinstance(batch, np.ndarray)
    assert batch.tolist() == [[0, 0], [2, 2], [4, 4]]
