"""Pictures with more than 8 bits for each value, which must be scaled to 0-255."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ndkit.errors import FormatError, MXNetError

Range = tuple[float, float] | None

# Cameras and scanners store 10, 12 or 14 bits in 16, so that their white is a dark grey.
_MOST_SENSOR_BITS = 14
_BITS_PER_SAMPLE = 258  # a TIFF's tag


def has_deep_colour(image: Image.Image) -> bool:
    """Whether Pillow will keep only the upper byte of each value. Ask before it is loaded."""
    tiles = getattr(image, "tile", None) or [[None] * 4]
    how = tiles[0][3] if isinstance(tiles[0][3], tuple) else (tiles[0][3],)
    in_16_bits = ";16" in str(how[0]) or (image.format == "PPM" and how[-1] == 65535)
    return image.mode in ("RGB", "RGBA") and image.format != "BMP" and in_16_bits


def grey_to_eight_bits(image: Image.Image, value_range: Range, name: str) -> Image.Image:
    """Scale a 16-bit, 32-bit or float grey picture. Pillow would clip it, mostly to white."""
    values = np.asarray(image).astype(np.float32)
    if value_range is None and getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE) == (12,):
        value_range = (0, 4095)
    grey = Image.fromarray(_scaled(values, value_range, image.mode == "F", name))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def colour_to_eight_bits(
    image: Image.Image, data: bytes, value_range: Range, name: str
) -> Image.Image:
    """The upper bytes in `image` will do unless they are too dark. OpenCV reads both bytes."""
    brightest = max(band.getextrema()[1] for band in image.split()[:3])
    if value_range is None and brightest > 2 ** (_MOST_SENSOR_BITS - 8):
        return image
    import cv2  # here, so that importing the decoder does not load OpenCV

    bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if bgr is None or bgr.ndim != 3 or bgr.shape[:2] != (image.height, image.width):
        raise FormatError(f"{name} has 16-bit colours that cannot be scaled. Save it with 8 bits.")
    scaled = Image.fromarray(_scaled(bgr[..., 2::-1].astype(np.float32), value_range, False, name))
    if image.mode == "RGBA":
        scaled.putalpha(image.getchannel("A"))
    return scaled


def _scaled(
    values: NDArray[Any], value_range: Range, is_float: bool, name: str
) -> NDArray[np.uint8]:
    low, high = value_range or (0, 1 if is_float else 65535)
    if not low < high:
        raise MXNetError(f"value_range must be (low, high) with low < high, not {value_range}.")
    if value_range is None:
        least, most = values.min(), values.max()
        way_on = "Save it with 8 bits, or say which values are black and white, as in ds.load(path,"
        if not low <= least <= most <= high:
            raise FormatError(
                f"{name} holds values from {least:g} to {most:g}, outside {low} to {high}. "
                f"{way_on} value_range=(low, high)) (--value-range)."
            )
        if not is_float and 0 < most < 2**_MOST_SENSOR_BITS:
            bits = 12 if most < 2**12 else _MOST_SENSOR_BITS
            raise FormatError(
                f"{name} has 16-bit values, but none above {most:g}. It may be dark, or come from "
                f"a camera with fewer bits. {way_on} value_range=(0, {2**bits - 1})) for {bits} "
                "bits or (0, 65535) for 16 (--value-range)."
            )
    scaled = np.nan_to_num((values - low) * (255 / (high - low)))
    return scaled.round().clip(0, 255).astype(np.uint8)
