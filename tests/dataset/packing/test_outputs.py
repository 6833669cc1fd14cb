"""`pack` replaces only its own files, whole or not at all."""

import errno
import gzip
import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

import ndkit.dataset as ds
from ndkit import MXNetError, recordio

every_format = pytest.mark.parametrize("suffix", [".pkl", ".pkl.gz", ".npz", ".h5", ".rec"])
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits")


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def pack(source, path, **options):
    return ds.pack(source, path, **{"size": (4, 4), "progress": False} | options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_refused(pets, path, message="would replace", **options):
    before = contents(path.parent)
    with ds.watch() as steps, pytest.raises(MXNetError, match=message):
        pack(pets, path, **options)
    assert (steps, contents(path.parent)) == ([], before)


@pytest.mark.parametrize("data", [b"", b"mine", b'{"ndkit": 1}'])
@pytest.mark.parametrize(
    ("mine", "name"),
    [(f"x{s}", f"x{s}") for s in (".pkl", ".pkl.gz", ".npz", ".h5", ".rec")]
    + [(f"x{s}", "x.rec") for s in (".idx", ".lst", ".classes.json")],
)
def test_someone_elses_file_is_kept(pets, out, mine, name, data):
    (out / mine).write_bytes(data)
    assert_refused(pets, out / name)
    (out / mine).rename(out / mine.replace("x", "x_val", 1))
    assert_refused(pets, out / name, train_ratio=0.5)


def test_someone_elses_dataset_is_kept(pets, out):
    arrays = {"images": np.zeros((1, 2, 2, 3), np.uint8), "labels": np.zeros(1)}
    (out / "x.pkl").write_bytes(pickle.dumps(arrays, 4))
    (out / "x.pkl.gz").write_bytes(gzip.compress(pickle.dumps(arrays, 4)))
    np.savez(out / "x.npz", **arrays)
    with h5py.File(out / "x.h5", "w") as file:
        file.update(arrays)
    with recordio.MXRecordIO(out / "x.rec", "w") as file:
        file.write(b"mine")
    for name in contents(out):
        assert_refused(pets, out / name)


def test_a_packed_file_that_the_user_added_to_is_kept(pets, out):
    for name in ("x.h5", "x.pkl", "x.npz"):
        pack(pets, out / name)
    with h5py.File(out / "x.h5", "a") as file:
        file["scores"] = [1]
    more = pickle.loads((out / "x.pkl").read_bytes()) | {"scores": [1]}
    (out / "x.pkl").write_bytes(pickle.dumps(more, 4))
    np.savez(out / "x.npz", **more)
    for name in contents(out):
        assert_refused(pets, out / name)


@pytest.mark.parametrize("first_release", [False, True])
@pytest.mark.parametrize("edited", ["x.lst", "x.idx"])
def test_a_recs_own_files_are_replaced_unless_edited(pets, out, first_release, edited):
    def pack_as_then():
        pack(pets, out / "x.rec")
        fields = json.loads((out / "x.classes.json").read_bytes())
        if first_release:
            del fields["crc32"]
        (out / "x.classes.json").write_text(json.dumps(fields))

    pack_as_then()
    pack_as_then()
    (out / edited).write_bytes((out / edited).read_bytes().replace(b"0\t0", b"0\t4", 1))
    assert_refused(pets, out / "x.rec", edited)
    (out / edited).unlink()
    assert pack(pets, out / "x.rec").count == 10


@every_format
def test_an_old_test_part_is_never_left_beside_a_new_split(pets, out, suffix):
    path = out / f"x{suffix}"
    for seed in (0, 1):
        pack(pets, path, train_ratio=0.6, test_ratio=0.2, seed=seed)
    assert_refused(pets, path, "x_test.*earlier split", train_ratio=0.8)
    assert_refused(pets, path, "x_val.*earlier split", test_ratio=0.2)
    assert_refused(pets, path, "earlier split")
    assert_refused(pets, out / "x.h5", "earlier split", train_ratio=0.8)
    (out / f"x_test{suffix}").unlink()
    assert pack(pets, path, train_ratio=0.8).count == 10


def test_a_resaved_copy_does_not_get_into_two_parts(pets, out):
    for path in list(pets.glob("*/*.png")):
        Image.open(path).save(path.with_suffix(".bmp"))
    packed = pack(pets, out / "x.npz", test_ratio=0.5)
    assert ds.inspect(*packed.files).leaks == []
    assert packed.count + len(packed.left_out) == 20 > packed.count


def test_a_file_that_cannot_take_its_name_undoes_the_others(pets, out, monkeypatch):
    pack(pets, out / "x.rec", test_ratio=0.5)
    before, replace = contents(out), Path.replace

    def locked(path, target):
        if path.name == "x_test.idx":
            raise PermissionError(13, "It is open in another program")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(MXNetError, match="open in another program"):
        pack(pets, out / "x.rec", test_ratio=0.5, seed=1)
    assert contents(out) == before


@every_format
def test_ctrl_c_stops_it_even_if_the_exception_is_lost(pets, out, suffix):
    def interrupted(image):
        try:
            if image[0, 0, 1] == 90:
                signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:  # as in a callback of h5py's
            pass
        return image

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        pack(pets, out / f"new/x{suffix}", function=interrupted, num_parallel_workers=0)
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler
    assert list(out.iterdir()) == []


def run(code, folder):
    command = [sys.executable, "-B", "-c", code]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@posix_only
def test_a_full_disk_in_every_format(pets, out):
    names = [f"x{suffix}" for suffix in (".pkl", ".pkl.gz", ".npz", ".h5", ".rec")]
    for name in names:
        pack(pets, out / name)
    before = contents(out)
    done = run(
        "import resource; from ndkit.cli import main\n"
        "for limit in (100, 1000):\n"
        "  resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))\n"
        f"  for name in {names}:\n"
        f"    try: main(['pack', {str(pets)!r}, name, '--size', '300x300', '--quiet'])\n"
        "    except SystemExit as end: print(end.code)",
        out,
    )
    assert (done.returncode, done.stdout.split()) == (0, ["1"] * 10)
    assert ["could not be written" in line for line in done.stderr.splitlines()] == [True] * 10
    assert contents(out) == before


@posix_only
def test_hdf5_reads_back_what_a_full_disk_did_not_take(out):
    done = run(
        "import resource, pathlib, numpy as np; from ndkit.formats import hdf5\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, -1))\n"
        "rows, rest = [np.zeros((9, 9))], lambda: {'classes': ['a', 'b'], 'files': ['c'] * 10}\n"
        "for _ in range(100):\n"
        "  try: hdf5.write(pathlib.Path('x.h5'), 'images', rows, rest)\n"
        "  except OSError as error: print(error.errno)",
        out,
    )
    assert (done.returncode, done.stdout.split()) == (0, [str(errno.EFBIG)] * 100)


@posix_only
@pytest.mark.parametrize(
    ("call", "code", "said"),
    [
        ("ds.pack({!r}, 'x.h5', (4, 4), progress=False)", -signal.SIGTERM, ""),
        ("main(['pack', {!r}, 'x.rec', '--size', '4x4', '--quiet'])", 143, "Packing was stopped"),
    ],
)
def test_sigterm_leaves_nothing(pets, out, call, code, said):
    done = run(
        "import os, ndkit.dataset as ds; from ndkit.cli import main\n"
        "sent = iter([15])\n"
        "ds.fitting.MODES['stretch'] = lambda x, *_: os.kill(os.getpid(), next(sent, 0)) or x[:4]\n"
        + call.format(str(pets)),
        out,
    )
    assert (done.returncode, list(out.iterdir())) == (code, [])
    assert done.stderr.partition(".")[0] == said and done.stderr.count("\n") == bool(said)
