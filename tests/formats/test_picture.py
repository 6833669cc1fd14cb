import io
import struct
import warnings
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ndkit.errors import FormatError, MXNetError
from ndkit.formats import jpeg, picture

RED, BLUE = (255, 0, 0), (0, 0, 255)
UPRIGHT = np.zeros((32, 48, 3), np.uint8)
UPRIGHT[:16, :16] = RED
NOISE = np.random.default_rng(0).integers(0, 256, (40, 56, 3), np.uint8)


def saved(image, format, **options):
    file = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file, format, **options)
    return file.getvalue()


def png(width, height, depth, rows, extra=()):
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 0, 0, 0, 0)), *extra]
    chunks += [(b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("tag", STORED)
def test_a_photo_is_turned_upright(tag, format):
    exif = Image.Exif()
    exif[0x0112] = tag
    data = saved(STORED[tag], format, exif=exif)
    assert difference(picture.decode(data), UPRIGHT) < 4


def test_cmyk_is_converted():
    data = saved(Image.new("CMYK", (8, 8), (0, 255, 255, 128)), "JPEG")
    assert picture.decode(data)[0, 0] == pytest.approx([127, 0, 0], abs=3)


@pytest.mark.parametrize(("channels", "count"), [(1, 1), (3, 3), (4, 4), (None, 1)])
def test_grey_gets_the_channels_asked_for(channels, count):
    pixels = picture.decode(saved(Image.new("L", (3, 2), 77), "PNG"), channels=channels)
    assert pixels.shape == (2, 3, count)
    assert pixels[0, 0].tolist() == [77, 77, 77, 255][:count]


def test_transparent_parts_show_the_background_not_hidden_colours():
    data = saved(np.array([[[*RED, 0], [*RED, 255], [0, 0, 0, 128]]], np.uint8), "PNG")
    assert picture.decode(data).tolist() == [[[255] * 3, [*RED], [127] * 3]]
    assert picture.decode(data, background=BLUE)[0, 0].tolist() == [*BLUE]
    assert picture.decode(data, channels=4)[0, :, 3].tolist() == [0, 255, 128]


def test_a_transparent_value_in_four_bit_grey():
    data = png(2, 1, 4, b"\0\x52", extra=[(b"tRNS", b"\0\x05")])
    assert picture.decode(data, channels=1).ravel().tolist() == [255, 34]


def test_a_palette_is_expanded():
    assert np.array_equal(picture.decode(saved(UPRIGHT, "GIF"), channels=None), UPRIGHT)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bit_grey_is_scaled(format):
    data = saved(np.array([[0, 100 * 257, 65535]], np.uint16), format)
    assert picture.decode(data, channels=1).ravel().tolist() == [0, 100, 255]


@pytest.mark.parametrize("format", [".png", ".tiff", ".pnm"])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("white", [1023, 4095, 16383])
def test_fewer_bits_than_sixteen_are_refused_until_the_range_is_given(format, channels, white):
    values = np.array([[0, white // 2 + 1, white]], np.uint16)[..., None].repeat(channels, 2)
    data = cv2.imencode(format, values)[1].tobytes()
    with pytest.raises(FormatError, match=f"none above {white}.*value_range"):
        picture.decode(data)
    assert picture.decode(data, value_range=(0, white))[0, :, 0].tolist() == [0, 128, 255]
    assert picture.decode(data, value_range=(0, 65535)).max() == round(white / 257)


def test_sixteen_bit_colour_keeps_its_order():
    data = cv2.imencode(".png", np.array([[[0, 2048, 4095]]], np.uint16))[1].tobytes()
    assert picture.decode(data, value_range=(0, 4095)).tolist() == [[[255, 128, 0]]]


@pytest.mark.parametrize(
    "chunk",
    [
        (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * 1_200_000)),
        (b"zTXt", b"Comment\0\0" + zlib.compress(b" " * 1_200_000)),
        (b"iCCP", b"profile\0\0" + zlib.compress(bytes(1_200_000))),
        (b"iCCP", b"profile\0\7"),
        (b"pHYs", b"\1"),
        (b"eXIf", b"not EXIF"),
        (b"eXIf", b"MM\0*\0\0\0\x08\xff\xff"),
    ],
    ids=lambda chunk: chunk[0].decode(),
)
@pytest.mark.filterwarnings("error")
def test_odd_metadata_in_a_png_is_not_damage(chunk):
    data = png(2, 1, 8, b"\0\5\7", extra=[chunk, (b"tRNS", b"\0\5")])
    assert picture.decode(data, channels=1).ravel().tolist() == [255, 7]
    with pytest.raises(FormatError, match="cut short"):
        picture.decode(data[:-26])


@pytest.mark.parametrize(
    "segment", [b"\xe0JFIF\0", b"\xe1Exif\0\0II*\0\x08\0\0\0\xff", b"\xe2MPF\0?", b"\xeeAdobe"]
)
@pytest.mark.filterwarnings("error")
def test_odd_metadata_in_a_jpeg_is_not_damage(segment):
    plain = saved(NOISE, "JPEG")
    odd = b"\xff" + segment[:1] + struct.pack(">H", len(segment) + 1) + segment[1:]
    assert difference(picture.decode(plain[:2] + odd + plain[2:] + b" "), picture.decode(plain)) < 1


@pytest.mark.filterwarnings("error")
def test_a_picture_under_the_limit_is_read_with_no_warning():
    filters = list(warnings.filters)
    data = png(12_000, 9_000, 1, bytes(1501 * 9_000))
    assert picture.decode(data, channels=1).shape == (9_000, 12_000, 1)
    assert warnings.filters == filters


def test_floats_outside_zero_to_one_need_a_range():
    data = saved(np.array([[0, 50]], np.float32), "TIFF")
    with pytest.raises(FormatError, match="from 0 to 50"):
        picture.decode(data)
    assert picture.decode(data, value_range=(0, 250))[0, :, 0].tolist() == [0, 51]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP"])
def test_a_truncated_file_is_named(tmp_path, format):
    data = saved(NOISE, format)
    (tmp_path / "照片.jpg").write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(FormatError, match="照片"):
        picture.read(tmp_path / "照片.jpg")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\0\0\0\x18ftypheic" + bytes(20), "damaged or cut short"),
        (b"", "empty"),
        (b"<!DOCTYPE html>", "DOCTYPE"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not a readable"),
        (png(20_000, 20_000, 8, b"\0"), "150,000,000 pixels"),
    ],
)
def test_what_cannot_be_read_says_why(data, message):
    with pytest.raises(FormatError, match=f"x.jpg.*{message}"):
        picture.decode(data, name="x.jpg")


def test_the_content_decides_not_the_name(tmp_path):
    (tmp_path / "x.jpg").write_bytes(saved(NOISE, "BMP"))
    assert np.array_equal(picture.read(tmp_path / "x.jpg"), NOISE)


@pytest.mark.parametrize("at_least", [None, 11, 5])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"keep_rgb": True}])
def test_the_fast_path_agrees_with_pillow(options, at_least):
    data = saved(NOISE[:, :53], "JPEG", **options)
    fast = jpeg.decode_plain(data, picture.MAX_PIXELS, at_least)
    slow = picture.decode(data + b"trailer", at_least=at_least)
    assert jpeg.decode_plain(data + b"trailer", picture.MAX_PIXELS, at_least) is None
    assert jpeg.decode_plain(data, 40 * 53 - 1, at_least) is None
    assert difference(fast, slow) < 0.5
    assert fast.flags.writeable and slow.flags.writeable


def test_a_reduced_decode_keeps_enough_pixels():
    assert picture.decode(saved(NOISE, "JPEG"), at_least=11).shape == (20, 28, 3)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_png_round_trip(channels):
    pixels = NOISE[..., [0, 1, 2, 0][:channels]]
    assert np.array_equal(picture.decode(picture.encode(pixels), channels=channels), pixels)


def test_encode_refuses_floats():
    with pytest.raises(MXNetError, match="float64"):
        picture.encode(NOISE / 255)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "TIFF"]), st.integers(0, 400), st.integers(0, 255))
def test_a_damaged_byte_gives_pixels_or_a_format_error(format, place, value):
    data = bytearray(saved(NOISE, format))
    data[place] = value
    try:
        assert picture.decode(data).shape[2] == 3
    except FormatError as error:
        assert "the picture" in str(error)
