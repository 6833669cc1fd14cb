"""Errors that may come of the grading machine, and so must not become a student's zero."""

import errno
import os
import platform
import re

import numpy as np

FULL_DISK = "the temporary disk is full"
MISSING = "needs something that is missing here"
VERSIONS = f"Python {platform.python_version()} and NumPy {np.__version__}"

_EXHAUSTED = {
    **{f"[Errno {code}]": os.strerror(code).lower() for code in (errno.EIO, errno.ENOMEM)},
    **dict.fromkeys([f"[Errno {errno.ENOSPC}]", f"[Errno {errno.EDQUOT}]"], FULL_DISK),
    **dict.fromkeys(["[WinError 112]", "requested and"], FULL_DISK),  # the second is np.save's
    f"[Errno {errno.ENFILE}]": "too many files are open",
    f"[Errno {errno.EAGAIN}]": "no more processes can start",
}

# A package, file or device that the student's machine had, or something that confinement denies.
_LACKING = re.compile(
    r"(ModuleNotFound|Import|FileNotFound|URL|Connection\w*|Permission|gai)[Ee]rror"
    r"|EOFError: EOF when reading a line|(UsageError: .*magic|Exception: File).* not found"
    r"|MXNetError: There is no gpu\(0\)|.*(No such file|not exist|Read-only file|is unreachable)"
)
# What one of the versions that ndkit runs on accepts, and another does not.
_NUMPY_NAMES = """
NAN RankWarning chararray compat cumproduct in1d math msort product trapz pad acos acosh asin asinh
astype atan atan2 atanh bitwise_count bitwise_invert bitwise_left_shift bitwise_right_shift bool
concat cumulative_prod cumulative_sum isdtype long matrix_transpose matvec permute_dims pow strings
trapezoid ulong unique_all unique_counts unique_inverse unique_values unstack vecdot vecmat cross
diagonal matmul matrix_norm outer svdvals tensordot trace vector_norm
""".split()
_OF_ANOTHER_VERSION = re.compile(
    "|".join(
        [
            r"AttributeError: .*removed .*in (the )?NumPy 2",
            rf"AttributeError: module 'numpy[\w.]*' has no attribute '({'|'.join(_NUMPY_NAMES)})'",
            r"AttributeError: 'numpy.ndarray' .* '(itemset|newbyteorder|ptp|tostring|mT|device)'",
            r"AttributeError: module '(itertools|math)' has no attribute '(batched|sumprod|fma)'",
            r"AttributeError: '\w*Path' object has no attribute '(walk|full_match)'",
            r"OverflowError: Python integer \S+ out of bounds",
            r"ValueError: Unable to avoid copy|TypeError: clip\(\) missing 2 required",
            r"TypeError: only 0-dimensional arrays|TypeError: Calling np.sum\(generator\)",
            r"TypeError: (reshape|clip|\w*(percent|quant)ile|a?r?g?sort)\(\) got an unexpected "
            r"keyword argument '(newshape|shape|min|max|interpolation|stable)'",
            *[r"SyntaxError: f-string(: (unmatched|unterminated|expecting)| expression part)"]
            * (platform.python_version_tuple()[:2] == ("3", "11")),
        ]
    )
)


def of_machine(error: str) -> str:
    """What the machine ran out of, or "". It never repeats the error's own words."""
    is_of_system = re.match(r"(OS|BlockingIO)Error", error)
    return next((cause for sign, cause in _EXHAUSTED.items() if is_of_system and sign in error), "")


def of_answer(error: str) -> str:
    """Why an answer that raised this may be right, or "". These too are the grader's own words."""
    if _OF_ANOTHER_VERSION.match(error):
        return f"may be right on other versions than this machine's {VERSIONS}"
    return MISSING if _LACKING.match(error) else ""
