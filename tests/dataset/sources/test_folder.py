import os
import re
import sys

import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import picture

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_columns_classes_and_pixels(pets):
    data = ds.ImageFolderDatasetV2(str(pets), decode=True)
    row = list(data.create_dict_iterator())[7]
    assert (data.classes, data.labels.tolist()) == (["cat", "狗"], [0] * 6 + [1] * 4)
    assert (row["image"].shape, row["image"][0, 0].tolist()) == ((17, 20, 3), [200, 70, 0])
    assert (row["label"], row["label"].dtype) == (1, np.int32)
    assert ds.ImageFolderDataset(pets)[0][0].tobytes() == (pets / "cat/0.png").read_bytes()


def test_clutter_is_neither_class_nor_picture(tree):
    clutter = [".ipynb_checkpoints/a.png", ".DS_Store", "__MACOSX/a/._1.png", "a/._1.png"]
    clutter += ["a/__MACOSX/1.png", "a/.ipynb_checkpoints/1.png", "a/Thumbs.db", "a/notes.txt"]
    data = ds.ImageFolderDataset(tree("b/1.JPG", "a/2.Jpeg", "a/more/1.png", *clutter))
    assert data.classes == ["a", "b"]
    assert data.files == ["a/2.Jpeg", "a/more/1.png", "b/1.JPG"]
    assert data.ignored == ["a/notes.txt"]


def test_numbers_in_names_count_by_value_unless_a_list_is_given(tree):
    root = tree(*(f"{number}/a.png" for number in range(11)))
    data = ds.ImageFolderDataset(root)
    assert [int(path.parent.name) for path in data.paths] == data.labels.tolist()
    assert "0 = 0, 1 = 1, 2 = 2" in repr(data)
    as_text = ds.ImageFolderDataset(root, class_indexing=sorted(data.classes))
    assert as_text.labels.tolist() == list(range(11))
    assert as_text.classes[3] == "2"


def test_a_split_that_lacks_a_class_keeps_the_labels(tree):
    root = tree("train/a/1.png", "train/cafe\u0301/1.png", "test/caf\u00e9/1.png")
    train = ds.ImageFolderDataset(root / "train")
    test = ds.ImageFolderDataset(root / "test", class_indexing=train.class_indexing)
    for data in (test, ds.load(root, usage="test")):
        assert (data.classes, data.labels.tolist()) == (["a", "café"], [1])
    with pytest.raises(FormatError, match=r"folder\(s\) a, but class_indexing has only café"):
        ds.ImageFolderDataset(root / "train", class_indexing={"café": 0})


@pytest.mark.parametrize("bad", [[], "cat", ["cat", "cat"], {"cat": -1}, {"cat": 0.5}, {0: "cat"}])
def test_a_bad_class_indexing(pets, bad):
    with pytest.raises(MXNetError, match="class_indexing must be"):
        ds.ImageFolderDataset(pets, class_indexing=bad)


@pytest.mark.parametrize(
    ("files", "opened", "suggested"),
    [
        (["train/a/1.png", "train/b/1.png", "test/a/1.png"], ".", "train"),
        (["x/images/a/1.png", "x/images/b/1.png", "y/images/a/1.png"], ".", "x/images"),
        (["a/1.png", "b/1.png"], "a", "."),
    ],
)
def test_the_wrong_depth_suggests_the_right_one(tree, files, opened, suggested):
    root = tree(*files)
    with pytest.raises(FormatError, match=re.escape(str(root / suggested)) + "[. ]"):
        ds.ImageFolderDataset(root / opened)


@pytest.mark.parametrize(
    "files",
    [
        ["images/bike/1.jpg", "images/train/1.jpg"],
        ["bike/images/1.jpg", "train2/images/1.jpg"],
        ["bike/1.jpg", "train/1.jpg"],
    ],
)
def test_layouts_that_are_not_mistakes(tree, files):
    root = tree(*files)
    for data in (ds.ImageFolderDataset(root), ds.load(root)):
        assert (data.classes[0], data.labels.tolist()) == ("bike", [0, 1])


def test_naming_the_classes_overrules_the_guess(tree):
    root = tree("cat/tabby/1.png", "cat/black/1.png", "dog/pug/1.png")
    assert ds.load(root, class_indexing=["dog", "cat"]).labels.tolist() == [1, 1, 0]


def test_no_pictures_says_what_is_there(tree):
    with pytest.raises(FormatError, match=r"no pictures; it has a, a/1\.dng"):
        ds.ImageFolderDataset(tree("a/1.dng"))


@pytest.mark.parametrize(
    ("extra", "message"),
    [("x.png", "left out: x.png"), ("b/x.txt", "classes: b"), ("a/x.CR2", "left out: a/x.CR2")],
)
def test_surprises_get_a_note(tree, extra, message, capsys):
    data = ds.ImageFolderDataset(tree("a/1.png", extra))
    assert (len(data), data.classes, data.ignored) == (1, ["a"], [extra])
    assert message in capsys.readouterr().out


def test_a_link_that_loops_is_not_followed(pets):
    try:
        (pets / "cat" / "again").symlink_to(pets, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make links")
    assert len(ds.ImageFolderDataset(pets)) == 10


def test_one_grey_picture_does_not_break_a_batch(tree):
    root = tree("a/1.png")
    (root / "a/2.png").write_bytes(picture.encode(np.zeros((10, 20), np.uint8)))
    for channels in (1, 3):
        ((images, _),) = ds.ImageFolderDataset(root, True, channels=channels).batch(2)
        assert images.shape == (2, 10, 20, channels)


def test_a_bad_file_is_named_checked_for_or_skipped(pets, capsys):
    (pets / "cat/3.png").write_bytes((pets / "cat/3.png").read_bytes()[:50])
    with pytest.raises(FormatError, match=r"3\.png is damaged"):
        list(ds.ImageFolderDataset(pets, decode=True, num_parallel_workers=2))
    with pytest.raises(FormatError, match=r"(?s)1 of 10.*3\.png"):
        ds.ImageFolderDataset(pets, check=True)
    data = ds.ImageFolderDataset(pets, decode=True, skip_unreadable=True)
    assert re.match(r"Note: Left out 1 of 10.*\n.*3\.png is damaged", capsys.readouterr().out)
    assert list(data.left_out) == [str(pets / "cat/3.png")]
    assert [image[0, 0, 1] // 10 for image, _ in data] == [0, 1, 2, 4, 5, 6, 7, 8, 9]
    assert len(data.skipped) == 1
    assert len(data) == len(data.labels) == len(data.paths) == 9


def test_a_list_with_its_folder(pets, tmp_path):
    (tmp_path / "x.lst").write_bytes("5\t1\t狗/0 a.png\r\n6\t0\tcat/1.png\r\n".encode("utf-8-sig"))
    data = ds.load(tmp_path / "x.lst", root=pets)
    assert (data.classes, data.ids.tolist()) == (["cat", "狗"], [5, 6])
    assert [(image[0, 0, 1], label) for image, label in data] == [(60, 1), (10, 0)]
    with pytest.raises(FormatError, match="as root"):
        ds.load(tmp_path / "x.lst")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_from_a_zip_that_was_not_in_utf8(tree, tmp_path):
    root = tree(os.fsdecode(b"caf\xe9/\xe9.png"), os.fsdecode(b"caf\xe9/\xe9.txt"))
    for name in ("x.h5", "x.rec"):
        ds.pack(root, tmp_path / name, progress=False)
        assert ds.load(tmp_path / name).classes == ["caf\\xe9"]
    assert b"caf\\xe9" in str(ds.inspect(root)).encode()


def test_splits_without_class_folders_are_not_taken_for_classes(tree):
    root = tree("train/cat.1.jpg", "train/dog.1.jpg", "test/1.jpg")
    with pytest.raises(FormatError, match="sound like splits"):
        ds.load(root)
    assert len(ds.load(root, class_indexing=["train", "test"])) == 3


def test_pictures_beside_the_only_split_are_reported(tree, capsys):
    assert len(ds.load(tree("train/a/1.jpg", "train/b/1.jpg", "test/1.jpg"))) == 2
    assert "no class folders are left out: test." in capsys.readouterr().out


@pytest.mark.skipif(os.name == "nt", reason="links need special rights")
def test_a_link_to_itself_is_ignored(pets):
    (pets / "cat/self").symlink_to("self")
    assert ds.ImageFolderDataset(pets).ignored == ["cat/self"]
