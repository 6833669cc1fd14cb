"""Numbers as text: either exact, or rounded and marked with ≈.

A student who checks a number by hand must never find that the screen disagrees.
"""

import functools
import math
import sys
from typing import SupportsFloat

import numpy as np

ABOUT = "≈"
_COUNTABLE = 2**24  # float32 holds every whole number below this, and skips some above


def numeral(value: SupportsFloat, digits: int = 5, places: int | None = None) -> str:
    """The number itself if it fits in twice `digits` characters, or else ≈ and `digits` digits.

    `places` limits the decimals of a rounded number. Integer types are always written in full.

    >>> [numeral(x, 3) for x in (125000.0, 100.5, -0.0625, 1e-9, 1 / 3, 127.456, 0.1 + 0.2)]
    ['125000', '100.5', '−0.0625', '1e−9', '≈0.33', '≈127', '≈0.3']
    """
    if isinstance(value, int | np.integer | np.bool_) or not math.isfinite(value):
        return str(value).replace("-", "−")
    return _written(float(value), digits, places)


@functools.lru_cache(maxsize=4096)  # an explorer writes the same few hundred in every frame
def _written(number: float, digits: int, places: int | None) -> str:
    room, meant = 2 * digits, _meant(number)
    if meant is not None and len(in_full(abs(meant), room)) <= room:
        return in_full(meant, room)
    nearby = float(f"{number:.4g}")  # after some arithmetic, 115.5 may have become 115.49999
    if math.isclose(nearby, number, rel_tol=3e-7) and len(in_full(abs(nearby), room)) <= room:
        return ABOUT + in_full(nearby, room)

    power = math.floor(math.log10(abs(number)))
    decimals = digits - 1 - power - (power < 0 and digits > 2)  # the 0 of 0.33 is a digit too
    decimals = min(decimals, decimals if places is None else places)
    if power < room:
        decimals = max(decimals, 0)  # so that 12345.6 does not turn into 12300
    nudged = math.nextafter(number, math.copysign(sys.float_info.max, number))  # so halves go up
    rounded = round(nudged, decimals) if power < sys.float_info.max_10_exp else number
    return ABOUT + in_full(rounded, room)


def percent(share: SupportsFloat) -> str:
    """A share of 1 in hundredths, with at least one decimal so that a column of them lines up.

    >>> percent(0.835), percent(1 / 3), percent(29999 / 30000)
    ('83.5%', '≈33.3%', '≈100.0%')
    """
    text = numeral(float(f"{100 * float(share):.15g}"), 3, places=1)
    return f"{text}.0%" if text.removeprefix(ABOUT).isdigit() else f"{text}%"


def in_full(value: float, room: int = 10) -> str:
    """Every digit, with an exponent only if that saves space in a number longer than `room`."""
    plain = np.format_float_positional(abs(value), trim="-")
    if len(plain) > room or 0 < abs(value) < 1e-4:
        scientific = np.format_float_scientific(abs(value), trim="-", exp_digits=1)
        plain = min(plain, scientific.replace("+", "").replace("-", "−"), key=len)
    return f"−{plain}" if value < 0 else plain


def _meant(number: float) -> float | None:
    """The short decimal that this number is, if any. To float32, 0.100000001 is 0.1.

    It depends on the value and not its dtype, so that equal values are written alike. Digits past
    the seventh may be float32's own rounding, and it often matches a decimal of six by chance.
    """
    is_small = abs(number) < _COUNTABLE
    if number == float(f"{number:.7g}") or (is_small and number.is_integer()):
        return number
    typed = float(f"{number:.5g}")
    return typed if is_small and float(np.float32(typed)) == number else None
