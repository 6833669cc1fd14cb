"""Recognising a mask, whose values are labels, when `replay` is not told whether it has one."""

import zlib
from typing import Any

import numpy as np
from PIL import Image

from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.tape import to_numpy

MOST_LABELS = 32  # a photo has far more different values


class Drawn(dict[str, Any]):
    """The parameters from `record`. They remember which picture they were drawn for."""

    picture: object = None


def drawn_for(image: Any, params: dict[str, Any]) -> Drawn:
    drawn = Drawn(params)
    drawn.picture = _fingerprint(_values(image))
    return drawn


def is_mask(image: Any, params: dict[str, Any]) -> bool:
    """Whether it has no picture's dtype, or few values and is not the recorded picture itself."""
    values = _values(image)
    if values.ndim not in (2, 3):
        return False
    if values.dtype.kind in "bi" and not isinstance(image, Image.Image):
        return True
    if not isinstance(params, Drawn) or params.picture == _fingerprint(values):
        return False
    most = min(MOST_LABELS, values.size // 2)
    return all(len(np.unique(part)) <= most for part in (values[::16], values))


def check_labels(transform: object, before: Array, after: Array) -> None:
    """Refuse a result with labels that the mask did not have. 0 may fill a gap."""
    if new := np.setdiff1d(after, np.union1d(before, [0])).tolist():
        raise MXNetError(
            f"{transform!r} would give this mask the new label {new[0]:g}. Keep that step apart "
            "from those that move pixels. If this is a picture, use replay(..., mask=False)."
        )


def _values(image: Any) -> Array:
    return to_numpy(image if hasattr(image, "shape") or isinstance(image, Image.Image) else ())


def _fingerprint(values: Array) -> object:
    return values.shape, zlib.crc32(values.tobytes())
