import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ndkit import recordio
from ndkit.errors import FormatError, MXNetError
from ndkit.formats import picture
from ndkit.formats.rec import MAGIC

RECORDS = [b"abc", b"", MAGIC, b"1234" + MAGIC * 2 + b"5", b"1" + MAGIC + b"234", MAGIC + b"tail"]
BGR_RED = np.full((8, 12, 3), (0, 0, 255), np.uint8)


def write(module, stem, records):
    writer = module.MXIndexedRecordIO(f"{stem}.idx", f"{stem}.rec", "w")
    for key, record in enumerate(records):
        writer.write_idx(key, record)
    writer.close()


def reader(module, stem):
    return module.MXIndexedRecordIO(f"{stem}.idx", f"{stem}.rec", "r")


def test_files_are_byte_for_byte_those_of_mxnet(mxnet, tmp_path):
    write(recordio, tmp_path / "ours", RECORDS)
    write(mxnet.recordio, tmp_path / "theirs", RECORDS)
    for suffix in (".rec", ".idx"):
        ours, theirs = (tmp_path / f"{name}{suffix}" for name in ("ours", "theirs"))
        assert ours.read_bytes() == theirs.read_bytes()
    for file in (reader(recordio, tmp_path / "theirs"), reader(mxnet.recordio, tmp_path / "ours")):
        assert [file.read_idx(key) or b"" for key in reversed(file.keys)] == RECORDS[::-1]


@pytest.mark.parametrize("label", [3, 0.5, [4], [1, 2.5, 3]])
def test_headers_and_pictures_go_to_mxnet_and_back(mxnet, label):
    header = (0, label, 7, 9)
    assert recordio.pack(header, b"x") == mxnet.recordio.pack(header, b"x")
    for packer, unpacker in ((recordio, mxnet.recordio), (mxnet.recordio, recordio)):
        for image in (BGR_RED, BGR_RED[..., 2]):
            found, pixels = unpacker.unpack_img(packer.pack_img(header, image))
            assert (np.asarray(found.label).tolist(), found.id, found.id2) == (label, 7, 9)
            np.testing.assert_allclose(pixels, image, atol=2)


def test_pack_img_takes_bgr_and_stores_true_colours():
    record = recordio.pack_img(recordio.IRHeader(0, 1, 0, 0), BGR_RED, img_fmt=".png")
    assert picture.decode(recordio.unpack(record)[1])[0, 0].tolist() == [255, 0, 0]
    assert np.array_equal(recordio.unpack_img(record)[1], BGR_RED)
    assert recordio.unpack_img(record, iscolor=0)[1].shape == (8, 12)


@given(st.lists(st.lists(st.just(MAGIC) | st.binary(max_size=5)).map(b"".join), max_size=5))
def test_any_bytes_come_back(tmp_path, records):
    write(recordio, tmp_path / "x", records)
    with recordio.MXRecordIO(tmp_path / "x.rec", "r") as file:
        assert list(iter(file.read, None)) == records
        file.reset()
        assert list(iter(file.read, None)) == records


def test_threads_share_a_reader(tmp_path):
    records = [bytes([n]) * (n * 50) for n in range(200)]
    write(recordio, tmp_path / "x", records)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(reader(recordio, tmp_path / "x").read_idx, range(200))) == records


def test_seek_then_read_on(tmp_path):
    write(recordio, tmp_path / "x", RECORDS)
    file = reader(recordio, tmp_path / "x")
    file.seek(4)
    assert [file.read(), file.read(), file.read()] == [*RECORDS[4:], None]


def test_every_truncation_gives_an_offset(tmp_path):
    write(recordio, tmp_path / "x", [b"1234" + MAGIC + b"56789"])
    whole = (tmp_path / "x.rec").read_bytes()
    for length in range(1, len(whole)):
        (tmp_path / "x.rec").write_bytes(whole[:length])
        with pytest.raises(FormatError, match=r"x\.rec, at byte (0|12):"):
            recordio.MXRecordIO(tmp_path / "x.rec", "r").read()


def test_lies_are_refused(tmp_path):
    write(recordio, tmp_path / "x", [b"12345678" * 4])
    (tmp_path / "x.idx").write_text("0\t4\n1\t4000")
    for key, offset in ((0, 4), (1, 4000)):
        with pytest.raises(FormatError, match=f"at byte {offset}:"):
            reader(recordio, tmp_path / "x").read_idx(key)
    with pytest.raises(FormatError, match="1,000 labels"):
        recordio.unpack(struct.pack("<IfQQ", 1000, 0, 0, 0))


def test_misuse_says_what_to_do(tmp_path):
    with recordio.MXRecordIO(tmp_path / "x.rec", "w") as file:
        with pytest.raises(MXNetError, match="needs 'r'"):
            file.read()
        with pytest.raises(MXNetError, match="bytes, not str"):
            file.write("text")
    with pytest.raises(MXNetError, match="closed"):
        file.write(b"late")


@pytest.mark.parametrize(
    "label", [2**24 + 1, [1, 2**60 + 1], 2**70 + 2**30, 1e39, 1e-60, 1.7e9 + 0.5]
)
def test_a_label_that_float32_would_change_is_refused(label):
    with pytest.raises(MXNetError, match="float32"):
        recordio.pack((0, label, 0, 0), b"")
    assert recordio.unpack(recordio.pack((0, 2**24, 2**64 - 1, 0), b""))[0] == (
        0,
        2**24,
        2**64 - 1,
        0,
    )


@pytest.mark.parametrize("header", [(0, 1, -1, 0), (0, 1, 2**64, 0), (0, 1, 0.5, 0), (0, [], 0, 0)])
def test_a_header_that_does_not_fit_is_refused(header):
    with pytest.raises(MXNetError):
        recordio.pack(header, b"")


@pytest.mark.parametrize(
    "image", [BGR_RED / 255, BGR_RED > 0, BGR_RED - 1.0, BGR_RED * 2.0, np.nan]
)
def test_pack_img_refuses_another_range(image):
    with pytest.raises(MXNetError, match="from 0 to 255"):
        recordio.pack_img((0, 0, 0, 0), image + np.zeros(BGR_RED.shape, bool))
    record = recordio.pack_img((0, 0, 0, 0), BGR_RED * 0.999, img_fmt=".png")
    assert np.array_equal(recordio.unpack_img(record)[1], BGR_RED)


@pytest.mark.parametrize(("key", "kind"), [(1.5, int), ("a\tb", str), (" a", str)])
def test_a_key_that_would_change_is_refused(tmp_path, key, kind):
    file = recordio.MXIndexedRecordIO(tmp_path / "x.idx", tmp_path / "x.rec", "w", kind)
    with file, pytest.raises(MXNetError, match="cannot hold the key"):
        file.write_idx(key, b"")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_writer_replaces_a_file_whole_or_not_at_all(tmp_path):
    write(recordio, tmp_path / "x", RECORDS)
    before = contents(tmp_path)
    file = recordio.MXIndexedRecordIO(tmp_path / "x.idx", tmp_path / "x.rec", "w")
    with pytest.raises(KeyboardInterrupt), file:
        file.write_idx(0, b"new")
        raise KeyboardInterrupt
    recordio.MXRecordIO(tmp_path / "x.rec", "w")  # "r" was meant
    assert contents(tmp_path) == before
    recordio.MXRecordIO(tmp_path / "x.rec", "w").write(b"never closed")
    assert recordio.MXRecordIO(tmp_path / "x.rec", "r").read() == b"never closed"


@pytest.mark.parametrize(("ending", "kept"), [("", b"new"), ("1 / 0", b"abc")])
def test_a_script_that_never_closes_its_writer(tmp_path, ending, kept):
    write(recordio, tmp_path / "x", RECORDS)
    code = f"import ndkit; w = ndkit.recordio.MXRecordIO('x.rec', 'w'); w.write(b'new'); {ending}"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert recordio.MXRecordIO(tmp_path / "x.rec", "r").read() == kept
    assert sorted(contents(tmp_path)) == ["x.idx", "x.rec"]


@pytest.mark.parametrize(
    "names", [("x.rec", "x.idx"), ("notes.txt", "y.rec"), ("y.idx", "notes.txt")]
)
def test_a_writer_replaces_no_other_kind_of_file(tmp_path, names):
    write(recordio, tmp_path / "x", RECORDS)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(MXNetError, match="would replace"):
        recordio.MXIndexedRecordIO(*(tmp_path / name for name in names), "w")
    assert contents(tmp_path) == before
