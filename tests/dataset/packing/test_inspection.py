import ndkit.dataset as ds
from ndkit.formats import picture


def test_a_clean_folder(pets):
    report = ds.inspect(pets)
    (part,) = report.parts.values()
    assert (report.ok, report.duplicates, report.warnings) == (True, [], [])
    assert (part.counts, part.shapes[19, 20, 3]) == ({0: 6, 1: 4}, 1)
    assert "1         4  狗" in str(report)
    assert "Heights 10 to 19" in str(report)


def test_faults_are_found(tree):
    root = tree("train/a/1.png", "train/b/1.png", "train/b/x.txt", "test/a/1.png", "loose.png")
    (root / "train/a/bad.jpg").write_bytes(b"\0\0\0\x10ftypheic")
    (root / "train/b/2.png").write_bytes((root / "train/b/1.png").read_bytes())
    # The same pixels in other bytes.
    pixels = picture.read(root / "train/a/1.png", channels=4)
    (root / "test/a/leak.png").write_bytes(picture.encode(pixels))
    report = ds.inspect(root)
    assert not report.ok
    assert report.parts["test"].counts == {0: 2, 1: 0}
    assert list(report.parts["train"].unreadable) == [1]
    assert [[place[:2] for place in group] for group in report.leaks] == [
        [("test", 1), ("train", 0)]
    ]
    assert len(report.duplicates) == 2
    for words in (
        "bad.jpg is damaged",
        "x.txt: it is not a picture",
        "leak.png = ",
        "left out: loose.png",
    ):
        assert words in str(report)


def test_several_datasets_are_parts_of_one(pets, tmp_path):
    ds.pack(pets, tmp_path / "x.rec", pass_through=True, progress=False)
    other = ds.ImageFolderDataset(pets, class_indexing=["狗", "cat"])[:3]
    report = ds.inspect(tmp_path / "x.rec", other)
    assert len(report.leaks) == 3
    assert "different classes" in report.warnings[0]
