import gzip
import pickle
import struct
import zipfile

import h5py
import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import recordio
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
    (tmp_path / "x.csv").touch()
    with pytest.raises(FormatError, match=r"ends in \.pkl"):
        ds.load(tmp_path / "x.csv")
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


def test_text_labels_have_one_numbering_in_all_parts(load):
    contents = {"x_train": IMAGES, "y_train": ["10", "2"], "x_test": TEST[0], "y_test": ["10"]}
    train, test = load(contents), load(contents, usage="test")
    assert (train.classes, train.labels.tolist()) == (["2", "10"], [1, 0])
    assert (test.classes, test.labels.tolist()) == (["2", "10"], [1])


@pytest.mark.parametrize(
    "labels",
    [
        [2**31 + 1, 0],
        [-(2**31), 2**31 - 1],
        [2**53 + 1, 1],
        np.array([2**64 - 1, 0], np.uint64),
        [[2**24 + 1, 1], [2, 3]],
        [1_700_000_000.5, 0.25],
        [1e39, 1e-60],
    ],
)
@pytest.mark.filterwarnings("error")
def test_no_label_is_rounded_or_wrapped(load, tmp_path, labels):
    data, exact = load((IMAGES, np.array(labels))), np.array(labels).tolist()
    assert data.labels.tolist() == exact
    for suffix in (".npz", ".h5", ".pkl"):
        ds.pack(data, tmp_path / f"packed{suffix}", progress=False)
        assert ds.load(tmp_path / f"packed{suffix}").labels.tolist() == exact
    with pytest.raises(MXNetError, match=r"float32.*\.h5"):
        ds.pack(data, tmp_path / "packed.rec", progress=False)


def test_a_list_of_labels_that_no_dtype_holds(load):
    for labels in ([2**70, 0], [2**53 + 1, 0.5]):
        with pytest.raises(FormatError, match="64 bits"):
            load((IMAGES, labels))


def test_a_lists_labels_and_ids_are_exact(pets, tmp_path):
    listed = tmp_path / "mine.lst"
    listed.write_text(f"{2**63 + 1}\t0.0000001\tcat/0.png\n1\t0.12345678\tcat/1.png\n")
    ds.pack(listed, tmp_path / "x.rec", root=pets, progress=False)
    for data in (ds.load(tmp_path / "x.rec"), ds.load(tmp_path / "x.lst", root=pets)):
        assert data.ids.tolist() == [2**63 + 1, 1]
        assert np.array_equal(data.labels, np.float32([1e-7, 0.12345678]))
    listed.write_text(f"0\t{2**53 + 1}\tcat/0.png\n")
    with pytest.raises(FormatError, match=r"line 1.*too many digits"):
        ds.load(listed, root=pets)


@pytest.mark.parametrize("label", [999_999, 10**9])
def test_a_huge_label_makes_no_huge_table(pets, tmp_path, label):
    (tmp_path / "x.lst").write_text(f"0\t0\tcat/0.png\n1\t{label}\t狗/0 a.png\n", "utf-8")
    data = ds.load(tmp_path / "x.lst", root=pets)
    assert (data.labels.tolist(), data.classes) == ([0, label], None)
    report = ds.inspect(pets, class_indexing={"cat": 0, "狗": 99_999})
    assert [part.counts for part in report.parts.values()] == [{0: 6, 99_999: 4}]


def test_a_face_datasets_index_records_are_not_pictures(tmp_path, capsys):
    header = recordio.IRHeader
    with recordio.MXIndexedRecordIO(tmp_path / "x.idx", tmp_path / "x.rec", "w") as file:
        file.write_idx(0, recordio.pack(header(0, [3, 5], 0, 0), b""))
        for key in (1, 2):
            file.write_idx(key, recordio.pack_img(header(0, key + 6, key, 0), IMAGES[0]))
        file.write_idx(3, recordio.pack(header(0, [1, 3], 3, 0), b""))
    data = ds.load(tmp_path / "x.rec")
    assert [(image.shape, label) for image, label in data] == [((5, 6, 3), 7), ((5, 6, 3), 8)]
    assert list(data.left_out.values()) == ["it holds no picture"] * 2
    assert "2 record(s) with no picture" in capsys.readouterr().out
