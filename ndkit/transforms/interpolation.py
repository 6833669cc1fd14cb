"""The ways to compute values between pixels."""

from enum import IntEnum

import cv2

from ndkit.errors import MXNetError


class Inter(IntEnum):
    """How to compute values between pixels. With none named: AREA to shrink, LINEAR to enlarge."""

    NEAREST = cv2.INTER_NEAREST
    LINEAR = BILINEAR = cv2.INTER_LINEAR
    CUBIC = BICUBIC = cv2.INTER_CUBIC
    AREA = cv2.INTER_AREA
    LANCZOS = cv2.INTER_LANCZOS4

    def __repr__(self) -> str:
        return f"Inter.{self.name}"


def checked_inter(interpolation: object) -> Inter | None:
    """A bare number is refused, since 2 is bilinear to Pillow and bicubic to OpenCV."""
    if not isinstance(interpolation, Inter | None):
        raise MXNetError(
            f"interpolation must be one of {list(Inter)}, not {interpolation!r}. "
            "If that was a width, give the size as one pair: (height, width)."
        )
    return interpolation
