"""A picture's tags, profiles and comments, which must never keep its pixels from being read."""

import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from PIL import Image

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
_ORIENTATION = 274
_TURNS = dict(
    enumerate(
        [
            Image.Transpose.FLIP_LEFT_RIGHT,
            Image.Transpose.ROTATE_180,
            Image.Transpose.FLIP_TOP_BOTTOM,
            Image.Transpose.TRANSPOSE,
            Image.Transpose.ROTATE_270,
            Image.Transpose.TRANSVERSE,
            Image.Transpose.ROTATE_90,
        ],
        start=2,
    )
)
_IGNORE_PILLOW = ("ignore", None, Warning, re.compile(r"PIL\."), 0)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence Pillow on odd tags, and on sizes that ndkit has its own limit for.

    `warnings.catch_warnings` would do, but threads that use it undo each other's filters.
    """
    filters: Any = warnings.filters
    filters.insert(0, _IGNORE_PILLOW)
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(_IGNORE_PILLOW)


def upright_turn(image: Image.Image) -> Image.Transpose | None:
    """What a loaded picture's EXIF tag asks for; None for nothing, or if it cannot be read."""
    try:
        return _TURNS.get(image.getexif().get(_ORIENTATION, 1))
    except Exception:  # Pillow's reader of tags has many ways to fail
        return None


def without(data: bytes) -> bytes:
    """A PNG or JPEG with only what bears on its pixels. Any other file comes back as it is."""
    if data.startswith(_PNG):
        return b"".join(_png_chunks(data))
    return b"".join(_jpeg_segments(data)) if data.startswith(_JPEG) else data


def _png_chunks(data: bytes) -> Iterator[bytes]:
    """A chunk is its length, kind, contents and checksum. Kinds in lower case are optional."""
    yield _PNG
    offset = len(_PNG)
    while offset + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, offset)
        chunk = data[offset : offset + 12 + length]
        is_exif = kind == b"eXIf" and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:], "big")
        if not kind[:1].islower() or kind == b"tRNS" or is_exif:
            yield chunk
        offset += 12 + length
    yield data[offset:]


def _jpeg_segments(data: bytes) -> Iterator[bytes]:
    """Kinds 0xE0 to 0xEF are applications' own. Adobe's says how the colours are stored."""
    yield _JPEG
    offset = len(_JPEG)
    while offset + 4 <= len(data) and data[offset] == 0xFF and data[offset + 1] != 0xDA:
        kind, length = struct.unpack_from(">xBH", data, offset)
        segment = data[offset : offset + 2 + length]
        if not 0xE0 <= kind <= 0xEF or (segment[4:9] in (b"Exif\0", b"Adobe") and length >= 14):
            yield segment
        offset += 2 + length
    yield data[offset:]
