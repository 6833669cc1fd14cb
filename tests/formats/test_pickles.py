import gzip
import pickle
import struct

import numpy as np
import pytest

from ndkit.errors import FormatError
from ndkit.formats import pickles

CUBE = np.arange(24).reshape(2, 3, 4)
ARRAYS = [
    (CUBE * 10).astype(np.uint8),
    CUBE.astype(">f4"),
    CUBE.T,
    CUBE.transpose(1, 0, 2),
    CUBE[:0],
    np.array(["猫", "dog"]),
]


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "x.pkl").write_bytes(data)
        return pickles.read(tmp_path / "x.pkl")

    return load


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_in_every_protocol(load, protocol):
    names = np.array(["a", "b"], object)
    loaded = load(pickle.dumps({"x": ARRAYS, "n": np.int32(3), "names": names}, protocol))
    assert (loaded["n"], loaded["names"]) == (3, ["a", "b"])
    for found, array in zip(loaded["x"], ARRAYS, strict=True):
        np.testing.assert_array_equal(found, array)


def test_a_pickle_cannot_run_code(load, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    with pytest.raises(FormatError, match=r"at byte \d+.*asks to run _?io\.open"):
        load(pickle.dumps([CUBE, np.array([MakesAFile()])]))
    assert not (tmp_path / "made").exists()


def test_only_the_listed_parts_of_numpy_are_allowed(load):
    with pytest.raises(FormatError, match=r"numpy\.load, which is not allowed"):
        load(b"cnumpy\nload\n.")


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_every_truncation_gives_an_offset(load, wrap):
    whole = wrap(pickle.dumps(np.arange(3)))
    for length in range(len(whole)):
        with pytest.raises(FormatError, match=r"at byte \d+"):
            load(whole[:length])


@pytest.mark.parametrize("opcode", [pickle.BINBYTES8, pickle.BYTEARRAY8, pickle.FRAME])
@pytest.mark.parametrize("length", [2**32, 2**60])
def test_a_lying_length_is_refused(load, opcode, length):
    with pytest.raises(FormatError, match="at byte 11"):
        load(b"\x80\x05" + opcode + struct.pack("<Q", length) + b"abc.")


def test_nesting_is_limited_and_sharing_is_not_expanded(load):
    wide = deep = [1]
    for _ in range(12):
        wide, deep = [wide] * 100, [[deep]]
    assert len(load(pickle.dumps(wide))) == 100
    with pytest.raises(FormatError, match="nested over 16"):
        load(pickle.dumps(deep))


def test_the_limit_of_nesting_is_exact(load):
    value = CUBE
    for _ in range(pickles.MAX_DEPTH):
        value = [value]
    assert np.array_equal(np.squeeze(load(pickle.dumps(value))), CUBE)
    with pytest.raises(FormatError, match="nested over 16"):
        load(pickle.dumps([value]))
