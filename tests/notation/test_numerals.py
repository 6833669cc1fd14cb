from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndkit.notation.numerals import numeral, percent
from ndkit.notation.sums import worked_sum

seeded = settings(derandomize=True, max_examples=300)
FINITE = {"allow_nan": False, "allow_infinity": False}
NUMBERS = st.floats(**FINITE) | st.floats(width=32, **FINITE) | st.floats(-1000, 1000)
DIGITS = st.integers(3, 5)


def read(text):
    return Decimal(text.removeprefix("≈").replace("−", "-"))


@pytest.mark.parametrize("kind", [float, np.float32, np.float64])
@pytest.mark.parametrize("digits", [3, 5])
@pytest.mark.parametrize("text", ["125000", "100.5", "30.25", "0.0625", "−0.1", "1e−9", "0", "255"])
def test_hand_work_is_shown_as_it_is(kind, digits, text):
    assert numeral(kind(read(text)), digits) == text


@pytest.mark.parametrize(
    ("value", "in_a_cell", "in_a_sentence"),
    [
        (1 / 3, "≈0.33", "≈0.3333"),
        (-2 / 3000, "≈−6.7e−4", "≈−0.0006667"),
        (1 / 256, "≈0.0039", "0.00390625"),
        (99.99999, "≈100", "99.99999"),
        (np.float32(115.49999), "≈115.5", "≈115.5"),
        (12344.5, "≈12345", "12344.5"),
        (65536.0625, "≈65536", "≈65536"),
        (np.float32(123**4), "≈2.29e8", "≈228886640"),  # by hand, it ends in 1
        (np.float16(0.1), "≈0.1", "≈0.09998"),
        (500.0**3, "1.25e8", "125000000"),
        (np.int64(2**53 + 1), "9007199254740993", "9007199254740993"),
        (-0.0, "0", "0"),
        (-np.inf, "−inf", "−inf"),
        (np.float32("nan"), "nan", "nan"),
        (np.True_, "True", "True"),
    ],
)
def test_awkward_numbers(value, in_a_cell, in_a_sentence):
    assert (numeral(value, 3), numeral(value)) == (in_a_cell, in_a_sentence)


def test_places_limit_only_what_must_be_rounded():
    values = [-7e-9 / 3, 1 / 3, 0.0625]
    assert [numeral(value, places=1) for value in values] == ["≈0", "≈0.3", "0.0625"]


def test_a_percentage_is_100_only_if_it_is():
    shares = [1, 0.07, 0.8355, 1 - 1 / 3e4]
    assert [*map(percent, shares)] == ["100.0%", "7.0%", "83.55%", "≈100.0%"]


@seeded
@given(NUMBERS, DIGITS)
def test_a_numeral_is_exact_or_marked_and_near(value, digits):
    text = numeral(value, digits)
    shown = read(text)
    if not text.startswith("≈"):
        assert float(shown) == value or float(np.float32(shown)) == value
        assert len(text.lstrip("−")) <= 2 * digits
    last_place = Decimal(1).scaleb(shown.normalize().as_tuple().exponent)
    if abs(value) > 1e-37:  # where floats have all their digits
        assert abs(shown - Decimal(value)) <= min(last_place * Decimal("0.5001"), abs(shown) / 20)


@seeded
@given(st.integers(-99_999, 99_999), st.integers(0, 4), DIGITS)
def test_a_typed_decimal_comes_back_from_every_dtype(whole, places, digits):
    typed = Decimal(whole).scaleb(-places)
    single = np.float32(typed)
    (text,) = {numeral(value, digits) for value in (float(typed), single, single.item())}
    assert (read(text), "≈" in text) == (typed, False)


@seeded
@given(st.floats(-1e6, 1e6, width=32), DIGITS)
def test_equal_values_show_equally(value, digits):
    assert numeral(np.float32(value), digits) == numeral(np.float64(value), digits)
    assert read(numeral(-value, digits)) == -read(numeral(value, digits))


@pytest.mark.parametrize(
    ("terms", "total", "line"),
    [
        ([(0.0625, 3), (-0.5, 2)], -0.8125, "0.0625×3 − 0.5×2 = −0.8125"),
        ([(0.1,), (0.2,)], np.float32(0.3), "0.1 + 0.2 = 0.3"),
        ([(1 / 3, 200)] * 2, 400 / 3, "0.3333×200 + 0.3333×200 ≈ 133.33"),
        ([(3, -1 / 3)], -1, "3×(−0.3333) ≈ −1"),
        ([(1e8,), (1,)], np.float32(1e8), "100000000 + 1 ≈ 100000000"),
        ([(np.inf, 1)], np.inf, "inf×1 ≈ inf"),
    ],
)
def test_a_sum_adds_up_or_is_marked(terms, total, line):
    assert " ".join(worked_sum(terms, total)) == line
