import gzip
import pickle
import struct
import zipfile

import h5py
import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit.errors import FormatError, MXNetError

IMAGES = np.arange(2 * 5 * 6 * 3, dtype=np.uint8).reshape(2, 5, 6, 3)
LABELS = np.array([1, 0])
TEST = IMAGES[:1], LABELS[:1]


@pytest.fixture
def load(tmp_path):
    def load(contents, **options):
        (tmp_path / "x.pkl").write_bytes(pickle.dumps(contents))
        return ds.load(tmp_path / "x.pkl", **options)

    return load


def python2_array(array):
    """The bytes that Python 2 pickled an array as: its values are a `str`."""
    shape = b"".join(b"J" + struct.pack("<i", length) for length in array.shape)
    return (
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        + (b"(K\x01(" + shape + b"tcnumpy\ndtype\nU\x02" + array.dtype.str[1:].encode())
        + b"K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"
        + (b"\x89T" + struct.pack("<i", array.nbytes) + array.tobytes() + b"tb")
    )


def test_python_2_mnist(tmp_path):
    rows = np.linspace(0, 1, 6 * 784, dtype="<f4").reshape(6, 784)
    parts = [slice(0, 3), slice(3, 5), slice(5, 6)]
    pairs = [python2_array(rows[p]) + python2_array(np.arange(6)[p]) + b"\x86" for p in parts]
    data = b"\x80\x02" + b"".join(pairs) + b"\x87."
    with pytest.raises(UnicodeDecodeError):
        pickle.loads(data)
    (tmp_path / "mnist.pkl.gz").write_bytes(gzip.compress(data))
    assert len(ds.load(tmp_path / "mnist.pkl.gz")) == 3
    image, label = ds.load(tmp_path / "mnist.pkl.gz", usage="val")[1]
    assert label == 4
    np.testing.assert_array_equal(image, rows[4].reshape(28, 28, 1), strict=True)
    with pytest.raises(MXNetError, match="train, val, test"):
        ds.load(tmp_path / "mnist.pkl.gz", usage="dev")


def test_a_pair_of_files(tmp_path):
    images, labels = tmp_path / "amazon_images.pkl", tmp_path / "amazon_labels.pkl"
    images.write_bytes(pickle.dumps(IMAGES / 255, pickle.HIGHEST_PROTOCOL))
    with pytest.raises(FormatError, match="Give both files"):
        ds.load(images)
    labels.write_bytes(pickle.dumps(LABELS, pickle.HIGHEST_PROTOCOL))
    np.save(tmp_path / "y.npy", LABELS)
    for data in (ds.load(images), ds.load(images, labels), ds.load(images, tmp_path / "y.npy")):
        assert np.array_equal(data.images, IMAGES / 255)
        assert data.labels.tolist() == [1, 0]


@pytest.mark.parametrize(
    "contents",
    [
        (IMAGES, LABELS),
        [list(IMAGES), [1, 0]],
        (IMAGES.transpose(0, 3, 1, 2), LABELS[:, None].astype(float)),
        ((IMAGES, LABELS), TEST),
        {b"data": IMAGES, b"labels": [1, 0], b"batch_label": b"one"},
        {"X": IMAGES, "y": ["dog", "cat"]},
        {"x_test": TEST[0], "y_test": TEST[1], "x_train": IMAGES, "y_train": LABELS},
        {"training_images": IMAGES, "training_labels": LABELS},
        {"test": TEST, "train": {"features": IMAGES, "target": LABELS}},
    ],
)
def test_layouts(load, contents):
    data = load(contents)
    assert np.array_equal([image for image, _ in data], IMAGES)
    assert data.labels.tolist() == [1, 0]


def test_other_peoples_npz_and_hdf5(tmp_path):
    np.savez_compressed(tmp_path / "x.npz", np.asfortranarray(IMAGES[..., 0]), LABELS)
    assert np.array_equal(ds.load(tmp_path / "x.npz").images, IMAGES[..., :1])
    with h5py.File(tmp_path / "x.hdf5", "w") as file:
        file["train_set_x"], file["train_set_y"] = IMAGES, LABELS
        file["list_classes"] = np.array([b"cat", "狗".encode()])
    data = ds.load(tmp_path / "x.hdf5")
    assert data.classes == ["cat", "狗"]
    assert np.array_equal(data[1][0], IMAGES[1])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ((IMAGES, LABELS[:1]), "2 pictures and 1 labels"),
        ((IMAGES[:0], LABELS[:0]), "0 pictures"),
        ((np.zeros((2, 10)), LABELS), r"shape \(2, 10\)"),
        (([IMAGES[0], IMAGES[0, :2]], LABELS), "differ in shape"),
        ((IMAGES, [None, None]), "labels in"),
        ({"images": IMAGES, "labels": LABELS, "classes": ["a"]}, "label 1, but 1 class"),
        ({"weights": IMAGES}, "the keys weights"),
        ("text", "a str"),
    ],
)
def test_what_is_not_a_dataset(load, contents, message):
    with pytest.raises(FormatError, match=message):
        load(contents)


def test_an_npz_is_never_unpickled_or_believed(tmp_path):
    np.savez(tmp_path / "x.npz", images=np.array([print]), labels=LABELS)
    with pytest.raises(FormatError, match="object values"):
        ds.load(tmp_path / "x.npz")
    with zipfile.ZipFile(tmp_path / "x.npz", "w") as archive, archive.open("x.npy", "w") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**9,)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(FormatError, match=r"at byte 128.*needs 1,000,000,000 bytes"):
        ds.load(tmp_path / "x.npz")


def test_hdf5_does_not_lead_to_other_files_or_claim_huge_arrays(tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["images"] = IMAGES
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["images"], file["labels"] = h5py.ExternalLink("other.h5", "images"), LABELS
    with pytest.raises(FormatError, match="the keys labels"):
        ds.load(tmp_path / "link.h5")
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("images", (10**8, 8, 8), "u1")
        file.create_dataset("labels", (10**8,), "u1")
    with pytest.raises(FormatError, match="not written to its end"):
        ds.load(tmp_path / "huge.h5")
    with h5py.File(tmp_path / "half.h5", "w") as file:
        file.create_dataset("images", IMAGES.shape, "u1", chunks=(1, 5, 6, 3))[0] = IMAGES[0]
        file["labels"] = LABELS
    with pytest.raises(FormatError, match="not written to its end"):
        ds.load(tmp_path / "half.h5")


def test_wrong_paths_and_options(tmp_path, load):
    with pytest.raises(FormatError, match="no file or folder"):
        ds.load(tmp_path / "absent.h5")
    (tmp_path / "x.zip").touch()
    with pytest.raises(FormatError, match=r"ends in \.pkl"):
        ds.load(tmp_path / "x.zip")
    with pytest.raises(MXNetError, match="cannot use channels"):
        load((IMAGES, LABELS), channels=1)
    assert load((IMAGES, LABELS), num_shards=2, shard_id=1).labels.tolist() == [0]


def test_python_2_class_names_are_utf8(tmp_path):
    names = b"]" + b"".join(b"U\x03" + name.encode() + b"a" for name in "猫狗")
    (tmp_path / "x.pkl").write_bytes(b"\x80\x02" + python2_array(IMAGES) + names + b"\x86.")
    data = ds.load(tmp_path / "x.pkl")
    assert [data.classes[label] for label in data.labels] == ["猫", "狗"]


def test_options_that_cannot_apply_are_refused(pets, tmp_path):
    ds.pack(pets, tmp_path / "x.rec", progress=False)
    with pytest.raises(MXNetError, match="Give a part as usage"):
        ds.load(pets, "test")
    with pytest.raises(MXNetError, match="has its labels already"):
        ds.load(tmp_path / "x.rec", class_indexing=["a", "b"])
    with pytest.raises(MXNetError, match="Did you mean 'channels'"):
        ds.load(pets, chanels=1)
