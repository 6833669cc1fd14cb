import shutil

import numpy as np
import pytest
from PIL import Image

from ndkit import MXNetError, rng, samples
from ndkit.formats import picture


def fill(folder, counts, first_shade=0):
    """Flat pictures of mixed sizes, each of its own shade."""
    shade = first_shade
    for name, count in counts.items():
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = np.full((10 + number, 20, 3), shade, np.uint8)
            (folder / name / f"{number}.png").write_bytes(picture.encode(pixels))
            shade += 1


def shades(data):
    return data.images[:, 0, 0, 0].tolist()


def test_no_path_gives_fashion_mnist():
    train, test = samples.train_and_test()
    assert (len(train), test.images.shape) == (8000, (2000, 28, 28, 1))


@pytest.mark.parametrize("held_back", ["test", "val", "Test"])
def test_a_folders_own_split_is_kept(tmp_path, held_back):
    fill(tmp_path / "train", {"a": 2, "猫": 2})
    fill(tmp_path / held_back, {"猫": 2}, first_shade=100)
    train, test = samples.train_and_test(tmp_path, size=8)
    assert (shades(train), shades(test)) == ([0, 1, 2, 3], [100, 101])
    assert (test.labels.tolist(), test.classes) == ([1, 1], ["a", "猫"])
    assert test.images.shape == (2, 8, 8, 3)


def test_otherwise_the_same_quarter_of_each_class_is_held_back(tmp_path):
    fill(tmp_path, {"a": 8, "b": 4})
    train, test = samples.train_and_test(tmp_path)
    assert sorted(shades(train) + shades(test)) == list(range(12))
    assert test.labels.tolist() == [0, 0, 1] == [int(shade >= 8) for shade in shades(test)]
    rng.seed(5)
    assert shades(samples.train_and_test(tmp_path)[1]) == shades(test)


def test_one_class_is_refused(tmp_path):
    fill(tmp_path, {"a": 4})
    with pytest.raises(MXNetError, match="at least two classes"):
        samples.train_and_test(tmp_path)


def test_copies_stay_on_one_side(tmp_path):
    fill(tmp_path, {"a": 8, "b": 8})
    for path in list(tmp_path.glob("*/*.png")):
        for number in range(3):
            shutil.copy(path, path.with_stem(f"{path.stem} ({number})"))
    known, test = samples.train_and_test(tmp_path)
    train, valid = known.split([0.75, 0.25])
    sides = [set(shades(part)) for part in (train, valid, test)]
    assert (len(known), len(test), sum(map(len, sides))) == (48, 16, 16)


def test_a_picture_in_both_parts_is_only_tested_on(tmp_path, capsys):
    fill(tmp_path / "Training", {"a": 2, "b": 2})
    fill(tmp_path / "Test", {"a": 1}, first_shade=100)
    Image.open(tmp_path / "Training/b/0.png").save(tmp_path / "Test/a/resaved.bmp")
    train, test = samples.train_and_test(tmp_path)
    assert (shades(train), shades(test)) == ([0, 1, 3], [100, 2])
    assert "0.png" in capsys.readouterr().out


def test_bad_files_are_left_out_with_a_note(capsys):
    train, test = samples.train_and_test(samples.folder(messy=True))
    printed = capsys.readouterr()
    assert (len(train), len(test), printed.err) == (37, 6, "")
    assert "cut short.jpg is damaged" in printed.out and "<html>" in printed.out


@pytest.mark.parametrize("label", [10**9, 999_999, 2**40, -1])
def test_labels_that_are_not_class_numbers_are_refused(tmp_path, label):
    np.savez(tmp_path / "x.npz", x=np.zeros((8, 4, 4), np.uint8), y=[0, label] * 4)
    with pytest.raises(MXNetError, match="Number the classes"):
        samples.train_and_test(tmp_path / "x.npz")
