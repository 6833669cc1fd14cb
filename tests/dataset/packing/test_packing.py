import gc
import pickle
import runpy
import sys
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import transforms
from ndkit.dataset import fitting
from ndkit.dataset.sources.records import RecordDataset
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import lst, version

SUFFIXES = [".pkl", ".pkl.gz", ".npz", ".h5", ".rec"]
every_format = pytest.mark.parametrize("suffix", SUFFIXES)


def pack(*arguments, **options):
    return ds.pack(*arguments, progress=False, **options)


def numbers(data):
    return [round(image[0, 0, 1] / 10) for image, _ in data]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".REC", ".v2.H5"])
def test_round_trip(pets, tmp_path, suffix):
    assert pack(pets, tmp_path / f"数据{suffix}", (6, 9)).count == 10
    data = ds.load(tmp_path / f"数据{suffix}")
    ((images, labels),) = data.batch(10)
    assert (images.shape, images.dtype, labels.dtype) == ((10, 6, 9, 3), np.uint8, np.int32)
    assert (data.classes, labels.tolist()) == (["cat", "狗"], [0] * 6 + [1] * 4)
    expected = [(200, 10 * n, 0) for n in range(10)]
    np.testing.assert_allclose(images[:, 3, 4], expected, atol=2 * (suffix.lower() == ".rec"))


@every_format
def test_grey_stays_grey(pets, tmp_path, suffix):
    pack(pets, tmp_path / f"x{suffix}", (4, 4), channels=1)
    assert ds.load(tmp_path / f"x{suffix}")[0][0].shape == (4, 4, 1)


def test_other_libraries_read_the_files(pets, tmp_path):
    for suffix in SUFFIXES:
        pack(pets, tmp_path / f"x{suffix}", (4, 4))
    plain = pickle.loads((tmp_path / "x.pkl").read_bytes())
    with np.load(tmp_path / "x.npz") as zipped, h5py.File(tmp_path / "x.h5") as file:
        assert list(file["classes"].asstr()) == list(zipped["classes"]) == plain["classes"]
        assert np.array_equal(file["images"], zipped["images"])
        assert np.array_equal(file["images"], plain["images"])


def test_each_mode_gives_up_something_different():
    wide = np.repeat(np.array([[[10], [20], [30], [40]]], np.uint8), 2, axis=0)
    assert fitting.stretch(wide, 2, 2)[..., 0].tolist() == [[15, 35], [15, 35]]
    assert fitting.crop(wide, 2, 2)[..., 0].tolist() == [[20, 30], [20, 30]]
    assert fitting.pad(wide, 4, 4)[:, 0, 0].tolist() == [0, 10, 10, 0]
    for mode in fitting.MODES.values():
        assert mode(np.zeros((1, 500, 3), np.uint8), 9, 2).shape == (9, 2, 3)


def test_mode_and_short_edge(pets, tmp_path):
    pack(pets, tmp_path / "x.npz", (20, 20), mode="pad")
    assert ds.load(tmp_path / "x.npz")[0][0][[0, 10], 0, 0].tolist() == [0, 200]
    pack(pets, tmp_path / "x.rec", short_edge=5)
    assert ds.load(tmp_path / "x.rec")[0][0].shape == (5, 10, 3)


def test_the_users_function(pets, tmp_path):
    pack(pets, tmp_path / "x.h5", function=lambda image: image[:2, :3, 1])
    image, _ = ds.load(tmp_path / "x.h5")[4]
    assert (image.shape, image.max()) == ((2, 3, 1), 40)
    with pytest.raises(MXNetError, match=r"0\.png.*uint8.*float64"):
        pack(pets, tmp_path / "x.h5", function=lambda image: image / 255)
    with pytest.raises(MXNetError, match=r"0\.png.*ZeroDivisionError"):
        pack(pets, tmp_path / "x.h5", function=lambda image: 1 / 0, skip_unreadable=True)


def test_workers_do_not_change_a_random_function(pets, tmp_path):
    def noisy(image):
        return transforms.rng().integers(0, 256, (2, 2, 3), np.uint8)

    for workers in (0, 4):
        pack(pets, tmp_path / f"{workers}.pkl", function=noisy, num_parallel_workers=workers)
    assert (tmp_path / "0.pkl").read_bytes() == (tmp_path / "4.pkl").read_bytes()


@every_format
def test_a_split_is_stratified_and_complete(pets, tmp_path, suffix):
    pack(pets, tmp_path / f"x{suffix}", (4, 4), train_ratio=0.5, shuffle=True)
    train, val = (ds.load(tmp_path / f"x_{part}{suffix}") for part in ("train", "val"))
    assert sorted(numbers(train) + numbers(val)) == list(range(10))
    assert numbers(train) != sorted(numbers(train))
    assert np.bincount(train.labels).tolist() == np.bincount(val.labels).tolist() == [3, 2]


def test_pass_through_and_quality(pets, tmp_path):
    pack(pets, tmp_path / "x.rec", pass_through=True)
    assert RecordDataset(tmp_path / "x.rec").data(2) == (pets / "cat/2.png").read_bytes()
    assert lst.read(tmp_path / "x.lst")[6] == (6, (1,), "狗/0 a.png")
    noise = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)
    source = ds.NumpySlicesDataset({"image": noise, "label": [0, 1]})
    low, high = (pack(source, tmp_path / f"{q}.rec", quality=q).files[0] for q in (20, 95))
    assert low.stat().st_size < high.stat().st_size / 1.5
    pack(source, tmp_path / "png.rec", encoding="png")
    assert np.array_equal(ds.load(tmp_path / "png.rec")[1][0], noise[1])


@every_format
def test_several_labels_and_the_users_list_is_kept(pets, tmp_path, suffix):
    text = "3\t1\t0.5\tcat/0.png\n9\t0\t2\tcat/1.png\n"
    (tmp_path / "x.lst").write_text(text)
    pack(tmp_path / "x.lst", tmp_path / f"x{suffix}", (4, 4), root=pets)
    assert ds.load(tmp_path / f"x{suffix}").labels.tolist() == [[1, 0.5], [0, 2]]
    assert (tmp_path / "x.lst").read_text() == text


@every_format
def test_a_failed_or_interrupted_pack_leaves_the_earlier_files(pets, tmp_path, suffix, capsys):
    def interrupt(image):
        if image[0, 0, 1] == 70:
            raise KeyboardInterrupt
        return image

    out, threads = tmp_path / "out" / f"x{suffix}", threading.active_count()
    pack(pets, out, (4, 4))
    before = contents(out.parent)
    with pytest.raises(KeyboardInterrupt):
        pack(pets, out, (8, 8), function=interrupt)
    (pets / "cat/5.png").write_bytes(b"")
    with pytest.raises(FormatError, match=r"5\.png is empty"):
        pack(pets, out, (8, 8))
    assert contents(out.parent) == before
    assert threading.active_count() <= threads
    assert len(pack(pets, out, (8, 8), skip_unreadable=True).skipped) == 1
    assert "5.png is empty" in capsys.readouterr().out
    assert numbers(ds.load(out)) == [0, 1, 2, 3, 4, 6, 7, 8, 9]


@every_format
def test_zero_pictures_is_an_error(tree, tmp_path, suffix):
    root = tree("a/1.png")
    (root / "a/1.png").write_bytes(b"")
    with pytest.raises(FormatError, match="no readable pictures"):
        pack(root, tmp_path / "out" / f"x{suffix}", skip_unreadable=True)
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("x.zip", {}, r"ends in \.pkl"),
        ("x.h5", {}, r"\(10, 20, 3\) and cat/1\.png is \(11, 20, 3\).*--size"),
        ("x.h5", {"size": (0, 4)}, "height"),
        ("x.h5", {"size": (4, 4), "mode": "fit"}, "stretch"),
        ("x.h5", {"pass_through": True}, r"only into a \.rec"),
        ("x.rec", {"size": (4, 4), "short_edge": 4}, "not both"),
        ("x.rec", {"size": (13000, 13000)}, "limit of 150,000,000 pixels"),
        ("x.h5", {"size": (13000, 13000)}, "limit of 150,000,000 pixels"),
        ("x.rec", {"short_edge": 12000}, "limit of 150,000,000 pixels"),
        ("x.rec", {"size": (1, 70000)}, "65,500"),
        ("x.rec", {"quality": 101}, "1 to 100"),
        ("x.rec", {"encoding": "gif"}, "'png' or 'jpg'"),
        ("x.rec", {"train_ratio": 80}, "from 0 to 1"),
    ],
)
def test_mistakes(pets, tmp_path, name, options, message):
    with pytest.raises(MXNetError, match=message):
        pack(pets, tmp_path / name, **options)


def test_one_part_is_not_packed_unasked(tree, tmp_path):
    root = tree("train/a/1.png", "test/a/1.png")
    with pytest.raises(MXNetError, match="parts test, train"):
        pack(root, tmp_path / "x.rec")
    assert pack(root, tmp_path / "x.rec", usage="test").count == 1


def test_the_source_is_never_the_output(pets, tmp_path):
    pack(pets, tmp_path / "x.npz", (4, 4))
    with pytest.raises(MXNetError, match="is the source"):
        pack(tmp_path / "x.npz", tmp_path / "x.npz", (2, 2))


@every_format
def test_a_newer_version_is_refused(pets, tmp_path, suffix, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(version, "CURRENT", 2)
        pack(pets, tmp_path / f"x{suffix}", (4, 4))
    with pytest.raises(FormatError, match=r"version 2.*Upgrade"):
        ds.load(tmp_path / f"x{suffix}")


@every_format
@pytest.mark.parametrize("kept", [0.01, 0.55, 0.99])
def test_a_truncated_file_gives_an_offset(pets, tmp_path, suffix, kept):
    (path, *_) = pack(pets, tmp_path / f"x{suffix}", (16, 16)).files
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(FormatError, match=r"at byte \d+"):
        ds.load(path)


def test_a_rec_cut_between_records_is_noticed(pets, tmp_path):
    path = pack(pets, tmp_path / "x.rec").files[0]
    data = ds.load(path)
    path.write_bytes(path.read_bytes()[: data.offsets[7]])
    with pytest.raises(FormatError, match="has changed since"):
        data[0]
    with pytest.raises(FormatError, match=f"at byte {data.offsets[7]}"):
        ds.load(path)
    (tmp_path / "x.classes.json").unlink()
    with pytest.raises(FormatError, match=f"at byte {data.offsets[7]}"):
        ds.load(path)


def test_a_rec_on_its_own_or_with_part_of_an_index(pets, tmp_path):
    pack(pets, tmp_path / "x.rec")
    (tmp_path / "x.classes.json").unlink()
    assert ds.load(tmp_path / "x.rec").classes == ["cat", "狗"]
    lines = (tmp_path / "x.idx").read_text().splitlines(keepends=True)
    (tmp_path / "x.idx").write_text(lines[8] + lines[2])
    assert numbers(RecordDataset(tmp_path / "x.rec", tmp_path / "x.idx", True)) == [2, 8]
    (tmp_path / "x.idx").unlink()
    (tmp_path / "x.lst").unlink()
    data = ds.load(tmp_path / "x.rec", num_parallel_workers=4)
    assert (numbers(data), data.classes) == (list(range(10)), None)


def test_mxnet_reads_our_rec(mxnet, pets, tmp_path):
    pack(pets, tmp_path / "x.rec", (8, 12))
    files = {"path_imgrec": str(tmp_path / "x.rec"), "path_imgidx": str(tmp_path / "x.idx")}
    batch = mxnet.io.ImageRecordIter(**files, data_shape=(3, 8, 12), batch_size=10).next()
    assert batch.label[0].asnumpy().tolist() == [0] * 6 + [1] * 4
    np.testing.assert_allclose(batch.data[0].asnumpy()[9, :, 0, 0], [200, 90, 0], atol=2)


def test_we_read_what_im2rec_packs(mxnet, tree, tmp_path):
    root = tree("cat/1.png", "cat/2.png", "dog/1.png")
    root = root.rename(tmp_path / "plain")
    script = str(Path(mxnet.__file__).parent / "tools" / "im2rec.py")
    for flags in (["--list", "--recursive"], []):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", [script, *flags, str(tmp_path / "x"), str(root)])
            runpy.run_path(script, run_name="__main__")
    gc.collect()  # im2rec never closes its files
    data = ds.load(tmp_path / "x.rec")
    assert data.classes == ["cat", "dog"]
    assert sorted(zip(numbers(data), data.labels, strict=True)) == [(0, 0), (1, 0), (2, 1)]


def test_an_output_among_the_class_folders_adds_no_class(pets):
    assert pack(pets, pets / "a/x.rec").ignored == []
    again = pack(pets, pets / "a/x.rec")
    assert (again.classes, "a/x.rec" in again.ignored) == (["cat", "狗"], True)


def test_a_list_that_was_never_packed_is_not_replaced(pets, tmp_path):
    (tmp_path / "x.lst").write_text("mine")
    with pytest.raises(MXNetError, match="would replace"):
        pack(pets, tmp_path / "x.rec")
    assert [path.read_text() for path in tmp_path.glob("*.*")] == ["mine"]


def test_a_mode_needs_a_size(pets, tmp_path):
    with pytest.raises(MXNetError, match="Give size too"):
        pack(pets, tmp_path / "x.rec", short_edge=8, mode="crop")


def test_too_much_for_memory_is_refused_before_a_picture_is_read(pets, tmp_path):
    with ds.watch() as steps, pytest.raises(MXNetError, match=r"8 GiB.*\.h5"):
        pack(ds.load(pets).subset([0] * 30), tmp_path / "x.npz", (10_000, 10_000))
    assert steps == []
