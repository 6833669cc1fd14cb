"""Every way of opening a folder finds the same splits, classes and files."""

import ast
import os
import re
import shlex
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

import ndkit.dataset as ds
from ndkit import gluon, samples
from ndkit.cli import main
from ndkit.errors import FormatError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def make(tree):
    """`make("{a,b}/x", "notes.txt")` puts two pictures in each folder that a pattern names."""

    def expanded(pattern):
        if not (braces := re.search(r"{(.*?)}", pattern)):
            return [pattern] if "." in pattern else [f"{pattern}/1.png", f"{pattern}/2.png"]
        options = braces[1].split(",")
        return [path for o in options for path in expanded(pattern.replace(braces[0], o, 1))]

    return lambda *patterns: tree(*(path for pattern in patterns for path in expanded(pattern)))


def assert_read_as(root, classes, counts, **options):
    data, report = ds.load(root, **options), ds.inspect(root, **options)
    assert data.classes == classes
    assert {name: part.total for name, part in report.parts.items()} == {
        name or str(root): count for name, count in counts.items()
    }
    assert all(part.classes == classes for part in report.parts.values())
    sampled = []
    for name in counts:
        part = ds.load(root, usage=name, **options)
        labelled = zip(part.files, part.labels, strict=True)
        assert all(file.startswith(f"{classes[label]}/") for file, label in labelled)
        for alone in (
            ds.load(part.root, **options),
            ds.ImageFolderDataset(root, usage=name, **options),
        ):
            assert alone.classes == classes
        vision = gluon.data.vision.ImageFolderDataset(root, usage=name, **options)
        assert vision.items == list(zip(map(str, part.paths), part.labels, strict=True))
        packed = ds.pack(root, root.parent / "x.rec", usage=name, progress=False, **options)
        assert (packed.classes, packed.count) == (classes, counts[name])
        sampled += map(str, part.paths)
    on_disk = [str(path) for path in root.rglob("*") if path.is_file()]
    assert sorted([*sampled, *report.left_out]) == sorted(on_disk)
    train, test = samples.train_and_test(root, 2, **options)
    assert train.classes == test.classes == classes


AB = ["a", "b"]
CLEAR = [
    (["{bus,car,train}"], ["bus", "car", "train"], {"": 6}),
    (["{bus,train}/images"], ["bus", "train"], {"": 4}),
    (["{bus,train}", "train/{steam,diesel}"], ["bus", "train"], {"": 8}),
    (["{train,test}/{bus,train}"], ["bus", "train"], {"test": 4, "train": 4}),
    (["train/{bus,train}", "test/train"], ["bus", "train"], {"test": 2, "train": 4}),
    (["{test_tube,train_station}"], ["test_tube", "train_station"], {"": 4}),
    (["{invalid,valid}"], ["invalid", "valid"], {"": 4}),
    (["{seg_train,seg_test}/{a,b}"], AB, {"seg_test": 4, "seg_train": 4}),
    (
        ["seg_train/seg_train/{a,b}", "seg_test/seg_test/b", "seg_pred/seg_pred"],
        AB,
        {"seg_test": 2, "seg_train": 4},
    ),
    (["{Training,Test}/{a,b}", "test-mixed", "README.md"], AB, {"Test": 4, "Training": 4}),
    (["{训练集,测试集}/{a,b}"], AB, {"测试集": 4, "训练集": 4}),
    (["wrapper/{a,b}", "cover.png"], AB, {"": 4}),
    (["x/y/{train,val}/{a,b}", "x/LICENSE.txt"], AB, {"train": 4, "val": 4}),
    (["test_data/{train,test}/{a,b}"], AB, {"test": 4, "train": 4}),
    (["{train,test}/{a,b}", "{train,test}/stray.png"], AB, {"test": 4, "train": 4}),
    (["train/{a,b,c}", "test/c"], [*AB, "c"], {"test": 2, "train": 6}),
    (["train/{b,c}", "test/{a,b,c}"], [*AB, "c"], {"test": 6, "train": 4}),
    (["train/{a,b}", "test/b/{day,night}"], AB, {"test": 4, "train": 4}),
    (["train/{a,b}/images", "{val,test}/images", "val/val_annotations.txt"], AB, {"train": 4}),
    (["train/{a,b}", "test/unknown"], AB, {"train": 4}),
    (["{a,b}/{train,test}"], AB, {"test": 4, "train": 4}),
    (["{a,b}", "annotations/a.xml"], AB, {"": 4}),
    (["class_{2,10}"], ["class_2", "class_10"], {"": 4}),
    (["{-1,1}"], ["-1", "1"], {"": 4}),
]


@pytest.mark.parametrize(("patterns", "classes", "counts"), CLEAR, ids=lambda v: str(v)[:40])
def test_a_clear_layout(make, patterns, classes, counts):
    assert_read_as(make(*patterns), classes, counts)


UNCLEAR = [
    (["{kiwi,lime}/{phone,web}"], ["kiwi", "lime"], {"": 8}),
    (["{bus,train}/{phone,web}"], ["bus", "train"], {"": 8}),
    (["{kiwi,lime}/{phone,web}", "kiwi/stray.png"], ["kiwi", "lime"], {"": 9}),
    (["{train,test}/{kiwi,lime}/{phone,web}"], ["kiwi", "lime"], {"test": 8, "train": 8}),
    (["data/{a,b}", "figures"], ["data", "figures"], {"": 6}),
    (["bus", "train/{steam,diesel}"], ["bus", "train"], {"": 6}),
    (["{a,b,test}"], [*AB, "test"], {"": 6}),
    (["{images,masks}"], ["images", "masks"], {"": 4}),
    (["{train,test}"], ["test", "train"], {"": 4}),
    (
        ["train/{banana,kiwi}", "test/{bananas,kiwi}"],
        ["banana", "bananas", "kiwi"],
        {"test": 4, "train": 4},
    ),
    (["train/{Cat,dog}", "test/{cat,dog}"], ["Cat", "cat", "dog"], {"test": 4, "train": 4}),
    (["{red apple,red_apple}"], ["red apple", "red_apple"], {"": 4}),
    (
        ["train/{aubergine,kiwi}", "test/{eggplant,kiwi}"],
        ["aubergine", "eggplant", "kiwi"],
        {"test": 4, "train": 4},
    ),
]


@pytest.mark.parametrize(("patterns", "classes", "counts"), UNCLEAR, ids=lambda v: str(v)[:40])
def test_an_unclear_layout_is_refused_with_advice_that_works(make, patterns, classes, counts):
    root = make(*patterns)
    for opener in (ds.inspect, ds.ImageFolderDataset, samples.train_and_test, ds.load):
        with pytest.raises(FormatError, match="class_indexing=") as refusal:
            opener(root)
    message = str(refusal.value)
    named = ast.literal_eval(re.search(r"class_indexing=(\[.*?\])", message)[1])
    assert_read_as(root, classes, counts, class_indexing=named)
    flags = shlex.split(re.search(r"\((--classes .*?)\)", message)[1])
    assert CliRunner().invoke(main, ["inspect", str(root), *flags]).exit_code == 0

    if deeper := re.search(r"such as (.*)\. Then open (.*?)(, or give usage='(.*)' |\.$)", message):
        inner = ds.load(deeper[2])
        assert inner.classes == deeper[1].split(", ")
        assert not deeper[4] or ds.load(root, usage=deeper[4]).paths == inner.paths

    listed = Path(re.search(r"on each line in (.*classes\.txt)", message)[1])
    listed.write_text("".join(f"{name} \r\n\r\n" for name in named), "utf-8-sig", newline="")
    assert_read_as(root, classes, counts)
    listed.write_text("\n".join(["Classes", *named]))
    with pytest.raises(FormatError, match="there is no folder 'Classes'"):
        ds.load(root)


def test_the_deeper_reading_can_be_chosen_by_its_classes(make):
    report = ds.inspect(make("{photo,sketch}/{a,b}"), class_indexing=AB)
    assert {name: part.total for name, part in report.parts.items()} == {"photo": 4, "sketch": 4}


def test_one_class_under_two_names_is_refused_in_each_part_and_can_be_merged(make):
    root = make("train/{banana,kiwi}", "test/bananas")
    for path in (root, root / "train", root / "test"):
        with pytest.raises(FormatError, match=r"train.banana and .*test.bananas"):
            ds.load(path)
    merged = {"banana": 0, "bananas": 0, "kiwi": 1}
    assert ds.load(root, usage="test", class_indexing=merged).labels.tolist() == [0, 0]


def test_an_unrelated_neighbour_is_not_a_split(make):
    root = make("train/{cat,dog}", "test/{bus,car}", "test2/{bus,van}")
    assert ds.load(root / "train").classes == ["cat", "dog"]
    assert ds.load(root / "test").classes == ["bus", "car"]


def test_labels_in_a_table_are_not_guessed(make):
    root = make("train/{a,b}/images", "val/images", "val/val_annotations.txt")
    for path, usage in ((root, "val"), (root / "val", None), (root / "val/images", None)):
        with pytest.raises(FormatError, match="a folder for each class"):
            ds.load(path, usage=usage)
    with pytest.raises(FormatError, match=r"val_annotations\.txt.*\.lst"):
        ds.ImageFolderDataset(root / "val")


def test_a_test_part_never_stands_in_for_training(make):
    root = make("train", "test/{a,b}")
    with pytest.raises(FormatError, match="train holds 2 picture"):
        ds.load(root)
    assert len(ds.load(root, usage="test")) == 4


def test_an_empty_folder_keeps_its_label_if_it_was_named(make):
    root = make("{a,c}")
    for name in ("b", "Untitled Folder", "New folder (2)", "images"):
        (root / name).mkdir()
    assert ds.load(root).classes == ["a", "b", "c"]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "PPM"])
def test_pictures_are_known_by_their_content(tmp_path, format):
    names = ["a.jpg (1)", "a.jpg_large", "download", "p1.happy"]
    (tmp_path / "x").mkdir()
    for name in names:
        Image.new("RGB", (5, 4)).save(tmp_path / "x" / name, format)
    (tmp_path / "x/README").write_text("BMW and P1 are cars.")
    (tmp_path / "x/.hidden.jpg").touch()
    data = ds.load(tmp_path, check=True)
    assert [path.name for path in data.paths] == names
    assert [Path(path).name for path in data.left_out] == [".hidden.jpg", "README"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_is_never_opened(pets):
    os.mkfifo(pets / "cat/pipe.jpg")
    assert ds.load(pets, check=True).ignored == ["cat/pipe.jpg"]


def test_an_archive_or_a_packed_file_is_named_as_the_cause(pets, tmp_path):
    zipfile.ZipFile(tmp_path / "pets.ZIP", "w").close()
    for opener in (ds.load, ds.inspect, ds.ImageFolderDataset, samples.train_and_test):
        with pytest.raises(FormatError, match="Unzip it"):
            opener(tmp_path / "pets.ZIP")
    ds.pack(pets, tmp_path / "out/x.h5", (2, 2), progress=False)
    with pytest.raises(FormatError, match=r"give its own path: .*x\.h5"):
        ds.load(tmp_path / "out")
    (tmp_path / "pets.ZIP").rename(tmp_path / "out/pets.zip")
    with pytest.raises(FormatError, match=r"Unzip pets\.zip"):
        ds.load(tmp_path / "out")


def test_the_limit_of_nesting_is_exact(tree):
    assert len(ds.load(tree("b/1.png", "a/" * 32 + "1.png"))) == 2
    with pytest.raises(FormatError, match="nested over 32"):
        ds.load(tree("a/" * 33 + "1.png"))
