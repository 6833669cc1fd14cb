import shutil
from pathlib import Path

import numpy as np
import pytest

import ndkit as mx
from ndkit import MXNetError, nd, samples
from ndkit.gluon.data import ArrayDataset, DataLoader, vision
from ndkit.gluon.data.vision import transforms

FASHION = Path(samples.__file__).parent / "fashion-mnist"


@pytest.fixture(autouse=True)
def downloads(monkeypatch):
    """What was asked for. Every download gives the bundled Fashion-MNIST."""
    asked = []
    monkeypatch.setattr(mx.dataset, "download", lambda *args: asked.append(args) or FASHION)
    return asked


def test_only_a_part_that_root_lacks_is_downloaded(tmp_path, downloads):
    for file in FASHION.glob("t10k*"):
        shutil.copy(file, tmp_path)
    data = vision.FashionMNIST(root=tmp_path, train=False)
    picture, label = data[0]
    assert (len(data), picture.shape, picture.dtype) == (2000, (28, 28, 1), np.uint8)
    assert type(label) is np.int32
    assert downloads == []
    assert len(vision.datasets.FashionMNIST(root=tmp_path)) == 8000
    assert downloads == [("fashion-mnist", tmp_path)]


def test_cifar_is_found_where_mxnet_keeps_it(tmp_path, monkeypatch, downloads):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    folder = tmp_path / ".mxnet" / "datasets" / "cifar10"
    folder.mkdir(parents=True)
    (folder / "test_batch.bin").write_bytes(bytes([7] + [1] * 1024 + [2] * 1024 + [3] * 1024))
    picture, label = vision.CIFAR10(train=False)[0]
    assert (picture[5, 5].asnumpy().tolist(), label, downloads) == ([1, 2, 3], 7, [])


def test_get_mnist_reads_the_current_folder(monkeypatch, downloads):
    monkeypatch.chdir(FASHION)
    with pytest.raises(MXNetError, match="holds fashion-mnist, not mnist"):
        mx.test_utils.get_mnist()
    monkeypatch.setattr(vision.datasets, "recognised", lambda labels: "mnist")
    arrays = mx.test_utils.get_mnist()
    source = samples.fashion_mnist(train=False)
    assert (arrays["train_data"].shape, downloads) == ((8000, 1, 28, 28), [])
    np.testing.assert_allclose(arrays["test_data"][:, 0], source.images[..., 0] / 255, atol=1e-6)
    np.testing.assert_array_equal(arrays["test_label"], source.labels)


def test_slices_pass_through_transforms():
    data = vision.FashionMNIST(FASHION, False, lambda x, y: (x, y + 100))
    pictures, labels = data.transform_first(transforms.ToTensor())[2:5]
    source = samples.fashion_mnist(train=False)
    assert labels.tolist() == (source.labels[2:5] + 100).tolist()
    np.testing.assert_allclose(
        pictures.asnumpy()[:, 0] * 255, source.images[2:5, ..., 0], atol=1e-4
    )


def test_image_folder():
    data = vision.ImageFolderDataset(samples.folder() / "test", flag=0)
    small = data.take(5).transform_first(transforms.Resize((8, 6)))
    ((pictures, labels),) = DataLoader(small, 10)
    assert (data.synsets[1], data.items[4][1]) == ("cat", 1)
    assert (pictures.shape, labels.asnumpy().tolist()) == ((5, 6, 8, 1), [0, 0, 0, 0, 1])


def test_a_transform_that_is_not_lazy_runs_once():
    data = ArrayDataset([1, 2]).transform(lambda x: x + mx.transforms.rng().random(), lazy=False)
    assert list(data) == list(data) != [1, 2]


def test_batches_depend_on_the_seed_and_epoch_but_not_on_workers():
    data = ArrayDataset(nd.full((12, 1, 1, 3), 100), np.arange(12))
    data = data.transform_first(transforms.RandomColorJitter(0.5, 0.5, 0.5, 0.5))

    def two_epochs(workers):
        mx.random.seed(3)
        loader = DataLoader(data, 5, shuffle=True, num_workers=workers)
        return [[(x.asnumpy().tolist(), y.asnumpy().tolist()) for x, y in loader] for _ in "12"]

    first, second = two_epochs(0)
    assert two_epochs(3) == [first, second]
    order = [label for _, labels in first for label in labels]
    assert order != sorted(order) == list(range(12))
    assert first[0][0] != second[0][0] and first[0][1] != second[0][1]
    assert first[0][0] != first[1][0]


def test_samplers_and_a_batchify_function():
    assert list(DataLoader("abcde", 2, sampler=[4, 0, 1], batchify_fn="".join)) == ["ea", "b"]
    assert list(DataLoader("abcde", batch_sampler=[[1], [2, 2]], batchify_fn="".join)) == [
        "b",
        "cc",
    ]


@pytest.mark.parametrize(("flip", "axis"), [("LeftRight", 1), ("TopBottom", 0)])
def test_flips_happen_sometimes_and_stay_on_the_device(ctx, flip, axis):
    x = nd.arange(12, ctx=ctx).reshape(2, 2, 3)
    results = [getattr(transforms, f"RandomFlip{flip}")()(x) for _ in range(20)]
    assert set(map(repr, results)) == {repr(x), repr(x.flip(axis))}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ArrayDataset([1, 2], [1]), r"one length.*\[2, 1\]"),
        (lambda: ArrayDataset([1]).transform_first(transforms.ToTensor), "brackets"),
        (lambda: DataLoader([1]), "batch_size"),
        (lambda: DataLoader([1], 1, shuffle=True, sampler=[0]), "leave out shuffle"),
        (lambda: DataLoader(mx.dataset.NumpySlicesDataset([1]).take(1), 1), r"batch\(32\)"),
        (lambda: list(DataLoader([nd.ones(1), nd.ones(2)], 2, num_workers=1)), "Resize"),
        (lambda: transforms.ToTensor()(nd.ones((2, 2))), "height, width, channels"),
    ],
)
def test_mistakes_say_the_fix(mistake, message):
    with pytest.raises(MXNetError, match=message):
        mistake()
