"""A sum of products written out, so that it can be checked by hand."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

from ndkit.notation.numerals import ABOUT, numeral


def worked_sum(
    terms: Iterable[Sequence[float]], total: float, places: int | None = None
) -> tuple[str, str, str]:
    """The working, the sign and the answer. The sign is = only if they add up as written.

    Each term is a list of factors. `places` is that of `numeral`, for the answer.

    >>> worked_sum([(5, 1), (-0.5, -2)], 6), worked_sum([(1 / 3, 6)], 2)
    (('5×1 − 0.5×(−2)', '=', '6'), ('0.3333×6', '≈', '2'))
    """
    written, answer = [[*map(numeral, term)] for term in terms], numeral(total, places=places)
    products = ("×".join([first, *map(_bracketed, rest)]) for first, *rest in written)
    working = " + ".join(products).replace(ABOUT, "").replace("+ −", "− ")
    return working, "=" if adds_up(written, answer) else ABOUT, answer.removeprefix(ABOUT)


def adds_up(terms: Iterable[Iterable[str]], total: str) -> bool:
    """Whether these numerals are all exact, and make the total in exact arithmetic."""
    try:
        return sum(math.prod(map(_fraction, term)) for term in terms) == _fraction(total)
    except ValueError:  # one is rounded, infinite or not a number
        return False


def _fraction(text: str) -> Fraction:
    return Fraction(text.replace("−", "-"))


def _bracketed(factor: str) -> str:
    return f"({factor})" if factor.removeprefix(ABOUT).startswith("−") else factor
