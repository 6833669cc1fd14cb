"""Held-out samples never reach training: not in another epoch, after a restart or as a copy."""

import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ndkit.dataset as ds
from ndkit import MXNetError, rng, transforms
from ndkit.dataset.pipeline import splitting


def numbers(count=40, **options):
    return ds.NumpySlicesDataset({"x": np.arange(count), "label": np.arange(count) % 3}, **options)


def values(dataset):
    return [int(row[0]) for row in dataset]


def test_the_parts_are_those_of_the_first_release():
    def rows():
        return ((n, n % 3) for n in range(20))

    for data in (numbers(20), numbers(20).map(abs), ds.GeneratorDataset(rows, ["x", "label"])):
        assert values(data.split([0.75, 0.25], seed=7)[1]) == [8, 15, 16, 18, 19]
    odd = numbers(20).filter(lambda x, _: x % 2)
    assert [values(odd.split([7, 3], seed=7)[1]) for _ in "12"] == [[11, 15, 19]] * 2


def test_an_unseeded_split_is_the_same_after_a_restart(monkeypatch):
    def after_restart():
        monkeypatch.setattr(rng, "_global", None)
        return values(numbers().split([0.8, 0.2])[1])

    assert after_restart() == after_restart()
    rng.seed(5)
    assert values(numbers().split([0.8, 0.2])[1]) == values(numbers().split([32, 8], seed=5)[1])
    assert values(numbers().split([0.8, 0.2])[1]) != after_restart()


@pytest.mark.parametrize(
    "unsteady",
    [
        lambda: numbers().filter(lambda *_: transforms.rng().random() < 0.7),
        lambda: numbers().filter(lambda *_, own=random.Random(0): own.random() < 0.7).map(abs),  # noqa: B008
        lambda: numbers().map(lambda x: transforms.rng().random()).filter(lambda x, _: x < 0.7),
        lambda: ds.GeneratorDataset(lambda: transforms.rng().permutation(40), ["x"]),
        lambda: ds.GeneratorDataset(numbers().shuffle(), ["x", "label"]).prefetch(),
        lambda: numbers().zip(ds.GeneratorDataset(lambda: transforms.rng().permutation(40), ["y"])),
    ],
)
def test_samples_that_change_with_the_epoch_are_not_split(unsteady):
    with pytest.raises(MXNetError, match="same samples in the same order"):
        unsteady().split([0.5, 0.5])


def test_a_change_after_the_split_is_refused_before_a_wrong_sample_comes():
    order = list(range(10))
    train, test = ds.GeneratorDataset(order, ["x"]).split([5, 5])
    held_out, seen = values(test), []
    order[4:] = order[:3:-1]
    with pytest.raises(MXNetError, match="same samples in the same order"):
        for (x,) in train:
            seen.append(int(x))
    assert set(seen).isdisjoint(held_out)


def test_a_random_map_may_come_first():
    for data in (numbers(), ds.GeneratorDataset(range(40), ["x"])):
        train, test = data.map(lambda x: x + transforms.rng().random()).split([0.5, 0.5])
        assert sorted(values(train) + values(test)) == list(range(40))


@pytest.mark.parametrize(
    "mixed", [numbers().shuffle(), numbers(shuffle=True), numbers().shuffle().map(abs).batch(2)]
)
def test_take_and_skip_cannot_hold_out_after_a_shuffle(mixed):
    assert len(list(mixed.take(3))) == 3
    with pytest.raises(MXNetError, match="Use split"):
        mixed.skip(3)


@pytest.fixture(params=[(8, "jpg"), (200, "jpg"), (8, "png"), (200, "bmp")], ids=str)
def copied(request, tmp_path):
    """Twelve photos, each with a plain copy and a copy whose tags differ."""
    side, suffix = request.param
    noise = np.random.default_rng(0).integers(0, 256, (12, side, side, 3), np.uint8)
    (tags := Image.Exif())[270] = "A title"
    for number, pixels in enumerate(noise):
        path = tmp_path / "photos" / "ab"[number % 2] / f"{number}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
        Image.fromarray(pixels).save(path.with_stem(f"{number} titled"), exif=tags)
        shutil.copy(path, path.with_stem(f"{number} - Copy"))
    return tmp_path / "photos"


def test_copies_stay_together(copied, tmp_path):
    for name in ("x.rec", "x.h5"):
        options = {"pass_through": True} if name == "x.rec" else {}
        ds.pack(copied, tmp_path / name, progress=False, **options)
    for data in (
        *map(ds.load, (copied, tmp_path / "x.rec", tmp_path / "x.h5")),
        ds.load(copied).map(abs),
    ):
        train, test = (
            [(x.tobytes(), int(y)) for x, y in part] for part in data.split([2 / 3, 1 / 3])
        )
        assert (len(train), len(test), set(train) & set(test)) == (24, 12, set())
        assert sum(label for _, label in test) == 6


def test_files_that_only_end_alike_are_not_copies(tmp_path):
    (tmp_path / "a").mkdir()
    for number in range(10):
        pixels = np.zeros((80, 80), np.uint8)
        pixels[-1, 0] = number  # a BMP starts with its last row
        Image.fromarray(pixels).save(tmp_path / f"a/{number}.bmp")
    plain = ds.NumpySlicesDataset({"label": [0] * 10})
    assert np.array_equal(
        ds.load(tmp_path).split([7, 3])[1].indices, plain.split([7, 3])[1].indices
    )


def test_a_split_of_different_files_decodes_nothing(pets):
    with ds.watch() as steps:
        ds.load(pets).split([0.5, 0.5])
    assert steps == []


def test_too_few_different_pictures(pets):
    with pytest.raises(MXNetError, match="only 1 different"):
        ds.load(pets).subset([3] * 10).split([0.5, 0.5])


@given(st.lists(st.integers(1, 4), min_size=12, max_size=40), st.integers(0, 9))
def test_bundles_are_dealt_whole_and_nearly_in_proportion(sizes, seed):
    copies = np.repeat(np.arange(len(sizes)), sizes)
    counts = splitting.part_sizes([0.5, 0.25, 0.25], len(copies))
    parts = splitting.deal(copies % 2, counts, np.random.default_rng(seed), copies)
    assert sorted(np.concatenate(parts)) == list(range(len(copies)))
    assert sum(len(set(copies[part])) for part in parts) == len(sizes)
    assert all(
        abs(len(part) - count) < max(sizes) for part, count in zip(parts, counts, strict=True)
    )
