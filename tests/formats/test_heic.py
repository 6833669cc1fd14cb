"""Phones' photos. The files in heic/ are `STORED`, saved by pillow-heif, since pi-heif cannot save.

As on an iPhone, each holds its turn twice: in the container, and in an EXIF tag.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import ndkit.dataset as ds
from ndkit import explore, image
from ndkit.errors import FormatError
from ndkit.formats import picture

FILES = Path(__file__).with_name("heic")
QUARTERS = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]])
STORED = QUARTERS.repeat(32, axis=0).repeat(48, axis=1)


def upright(orientation):
    tagged = Image.fromarray(STORED)
    tagged.getexif()[274] = orientation
    return np.asarray(ImageOps.exif_transpose(tagged))


def assert_alike(found, expected):
    assert found.shape == expected.shape and found.dtype == np.uint8
    assert np.abs(found.astype(int) - expected).mean() < 5


@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_is_turned_upright_once(orientation):
    found = image.imread(FILES / f"orientation-{orientation}.heic").asnumpy()
    assert_alike(found, upright(orientation))


def test_ten_bits_and_transparency():
    assert_alike(picture.read(FILES / "ten-bits.heic"), STORED)
    on_white = STORED.copy()
    on_white[:, :48] = 255
    assert_alike(picture.read(FILES / "left-half-clear.heic"), on_white)


@pytest.mark.parametrize("packed", ["", "all.rec", "all.h5"])
def test_in_a_folder_under_any_name(packed, tmp_path):
    (tmp_path / "photos/a").mkdir(parents=True)
    for name in ("IMG_1.HEIC", "IMG_2.jpg", "IMG_3"):
        shutil.copy(FILES / "orientation-6.heic", tmp_path / "photos/a" / name)
    source = ds.load(tmp_path / "photos")
    if packed:
        ds.pack(source, tmp_path / packed, progress=False)
        source = ds.load(tmp_path / packed)
    assert len(source) == 3
    for pixels, _ in source.create_tuple_iterator():
        assert_alike(pixels, upright(6))


def test_as_an_upload():
    lab = explore.KernelLab()
    lab.upload((FILES / "orientation-6.heic").read_bytes(), "IMG_1.HEIC")
    assert lab.error is None
    assert_alike(lab.find(explore.parts.Canvas)[0].pixels, upright(6))


def test_one_that_is_cut_short_anywhere_is_refused():
    whole = (FILES / "orientation-1.heic").read_bytes()
    picture_ends = whole.rindex(b"Exif\0\0") - 4
    for length in range(12, picture_ends, 13):
        with pytest.raises(FormatError, match="IMG is damaged or cut short"):
            picture.decode(whole[:length], name="IMG")


def test_pillow_is_left_as_it_was():
    picture.read(FILES / "orientation-1.heic")
    assert "HEIF" not in Image.OPEN
