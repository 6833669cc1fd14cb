import gzip
import hashlib
import http.server
import pickle
import shutil
import struct
import tarfile
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import samples
from ndkit.dataset.sources import downloads
from ndkit.errors import FormatError, MXNetError

RANDOM = np.random.default_rng(0)
DIGITS = RANDOM.integers(0, 256, (5, 28, 28), np.uint8)
PHOTOS = RANDOM.integers(0, 256, (5, 32, 32, 3), np.uint8)
LABELS = np.array([3, 9, 0, 1, 7], np.uint8)
FASHION = Path(samples.__file__).parent / "fashion-mnist"
BATCHES = {"data_batch_1": slice(0, 2), "data_batch_2": slice(2, 3), "test_batch": slice(3, 5)}


def write_mnist(folder, wrap=gzip.compress, ending="-idx{}-ubyte.gz"):
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in (("train", slice(0, 3)), ("t10k", slice(3, 5))):
        for kind, array in (("images", DIGITS[rows]), ("labels", LABELS[rows])):
            data = struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape)
            path = folder / f"{part}-{kind}{ending.format(array.ndim)}"
            path.write_bytes(wrap(data + array.tobytes()))
    return folder


def write_cifar(folder, form):
    inner = folder / f"cifar-10-batches-{'py' if form == 'python' else 'bin'}"
    inner.mkdir(parents=True)
    for name, rows in BATCHES.items():
        planes = PHOTOS[rows].transpose(0, 3, 1, 2).reshape(-1, 3072)
        if form == "python":
            (inner / name).write_bytes(
                pickle.dumps({"data": planes, "labels": LABELS[rows].tolist()})
            )
        else:
            (inner / f"{name}.bin").write_bytes(np.column_stack([LABELS[rows], planes]).tobytes())
    if form == "archive":
        with tarfile.open(folder / "cifar-10-binary.tar.gz", "w:gz") as archive:
            for path in sorted(inner.iterdir(), reverse=True):
                archive.add(path, f"{inner.name}/{path.name}")
                path.unlink()
        inner.rmdir()
    return folder


@pytest.mark.parametrize(
    ("wrap", "ending"),
    [(gzip.compress, "-idx{}-ubyte.gz"), (bytes, ".idx{}-ubyte"), (bytes, "-idx{}-ubyte.gz")],
)
def test_mnist(tmp_path, wrap, ending):
    folder = write_mnist(tmp_path / "digits", wrap, ending)
    pipeline = ds.MnistDataset(str(folder), "schema.json").shuffle(buffer_size=10000)
    assert pipeline.batch(2, drop_remainder=True).repeat(10).get_dataset_size() == 10
    everything = ds.MnistDataset(folder, usage="all")
    np.testing.assert_array_equal(everything.images, DIGITS[..., None], strict=True)
    assert (everything.classes[9], everything.labels.dtype) == ("9", np.int32)
    assert ds.load(folder, usage="test").labels.tolist() == [1, 7]


def test_fashion_mnist_has_its_own_names(tmp_path):
    assert ds.MnistDataset(write_mnist(tmp_path / "FashionMNIST/raw")).classes[9] == "Ankle boot"


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda data: data[:-1], "at byte 16.*needs 2,352 bytes"),
        (lambda data: data + b"x", "at byte 2368.*more data"),
        (lambda data: data[:4] + b"\x7f" + data[5:], "at byte 16.*8 GiB"),
        (lambda data: gzip.compress(data)[:-20], r"at byte \d+.*gzip"),
        (lambda data: b"<html>Not found</html>", "at byte 0.*not an idx"),
    ],
)
def test_damaged_mnist(tmp_path, wrap, message):
    with pytest.raises(FormatError, match=f"train-images.*{message}"):
        ds.MnistDataset(write_mnist(tmp_path, wrap))


@pytest.mark.parametrize("form", ["binary", "python", "archive"])
def test_cifar(tmp_path, form):
    train = ds.Cifar10Dataset(write_cifar(tmp_path, form))
    assert np.array_equal(train.images, PHOTOS[:3])
    assert [train.classes[label] for _, label in train] == ["cat", "truck", "airplane"]
    assert np.array_equal(ds.load(tmp_path, usage="test")[1][0], PHOTOS[4])


@pytest.mark.parametrize(("form", "pattern"), [("binary", "*/data_batch_1*"), ("archive", "*.gz")])
def test_truncated_cifar(tmp_path, form, pattern):
    (path,) = write_cifar(tmp_path, form).glob(pattern)
    path.write_bytes(path.read_bytes()[:4000])
    with pytest.raises(FormatError, match=r"at byte (3073|4000)"):
        ds.Cifar10Dataset(tmp_path)


@pytest.mark.parametrize("source", [ds.MnistDataset, ds.Cifar10Dataset])
def test_missing_files_or_a_wrong_usage(tmp_path, source):
    with pytest.raises(FormatError, match=r"ds\.download"):
        source(tmp_path)
    with pytest.raises(MXNetError, match="usage must be"):
        source(tmp_path, usage="val")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves small stand-ins on loopback, and gives the list of the paths that were asked for."""
    served, asked = tmp_path / "served", []
    write_mnist(served / "mnist")
    write_mnist(served / "fashion-mnist")
    write_cifar(served / "cifar10", "archive")
    for name, published in downloads.PUBLISHED.items():
        for file in published.checksums:
            checksum = hashlib.md5((served / name / file).read_bytes()).hexdigest()
            monkeypatch.setitem(published.checksums, file, f"md5:{checksum}")
            plain = hashlib.md5(gzip.decompress((served / name / file).read_bytes())).hexdigest()
            monkeypatch.setitem(published.unpacked, file, f"md5:{plain}")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("NDKIT_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NDKIT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


@pytest.mark.parametrize("name", downloads.PUBLISHED)
def test_a_download_happens_once(mirror, tmp_path, name):
    folder = ds.download(name)
    assert ds.download(name) == folder == tmp_path / "cache" / name
    assert len(mirror) == len(downloads.PUBLISHED[name].checksums)
    assert ds.load(folder).labels.tolist() == [3, 9, 0]


def test_a_damaged_cache_is_fetched_again(mirror):
    (ds.download("mnist") / "train-images-idx3-ubyte.gz").write_bytes(b"damaged")
    assert len(ds.load(ds.download("mnist"))) == 3
    assert len(mirror) == 5


@pytest.mark.parametrize(("contents", "message"), [(b"other", "hash"), (None, "404")])
def test_a_wrong_or_missing_download_is_not_kept(mirror, tmp_path, contents, message):
    path = tmp_path / "served/mnist/train-images-idx3-ubyte.gz"
    path.write_bytes(contents) if contents else path.unlink()
    with pytest.raises(MXNetError, match=f"could not be downloaded.*{message}"):
        ds.download("mnist")
    assert not list(tmp_path.glob("cache/mnist/*"))


def test_files_in_root_come_first(mirror, tmp_path):
    root = write_mnist(tmp_path / "mine", bytes, "-idx{}-ubyte")
    assert ds.download("mnist", root) == root
    assert mirror == []
    assert len(ds.load(ds.download("mnist", tmp_path / "empty"))) == 3


@pytest.mark.parametrize("pattern", ["*.gz", "t10k-labels*"])
@pytest.mark.parametrize("unzip", [False, True])
def test_other_files_in_root_are_refused_and_kept(mirror, tmp_path, pattern, unzip):
    (root := tmp_path / "mine").mkdir()
    for path in FASHION.glob(pattern):
        data = gzip.decompress(path.read_bytes()) if unzip else path.read_bytes()
        (root / (path.stem if unzip else path.name)).write_bytes(data)
    before = {path: path.read_bytes() for path in root.iterdir()}
    with pytest.raises(FormatError, match="not the published file of mnist"):
        ds.download("mnist", root)
    assert ({path: path.read_bytes() for path in root.iterdir()}, mirror) == (before, [])


def test_other_batches_in_root_are_refused(mirror, tmp_path):
    with pytest.raises(FormatError, match="not the published file of cifar10"):
        ds.download("cifar10", write_cifar(tmp_path / "mine", "binary"))


def test_clothes_are_known_in_a_folder_of_any_name(tmp_path):
    assert ds.load(shutil.copytree(FASHION, tmp_path / "mnist")).classes[9] == "Ankle boot"
