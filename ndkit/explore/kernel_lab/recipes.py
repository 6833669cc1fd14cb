"""The classic kernels, each made from a size and a slider or two."""

import math
from collections.abc import Callable

import numpy as np

from ndkit.arguments import Array


def _offsets(size: int) -> tuple[Array, Array]:
    """How far down and how far right of the centre each cell is."""
    down, right = np.indices((size, size)) - size // 2
    return down, right


def _binomial(size: int) -> Array:
    return np.array([math.comb(size - 1, k) for k in range(size)])


def _turned(across: Array, angle: float) -> Array:
    """Mix a left-to-right slope with its top-to-bottom twin, to get the slope in any direction."""
    return math.cos(math.radians(angle)) * across + math.sin(math.radians(angle)) * across.T


def identity(size: int) -> Array:
    return np.pad([[1.0]], size // 2)


def shift(size: int) -> Array:
    return np.roll(identity(size), size // 2, axis=1)


def box(size: int) -> Array:
    return np.full((size, size), 1 / size**2)


def gaussian(size: int, sigma: float) -> Array:
    down, right = _offsets(size)
    bell = np.exp(-(down**2 + right**2) / (2 * sigma**2))
    return bell / bell.sum()


def laplacian(size: int, strength: float) -> Array:
    """Four times the centre's excess over the mean of the diamond around it."""
    down, right = _offsets(size)
    diamond: Array = (abs(down) + abs(right) <= size // 2) - identity(size)
    return 4 * strength * (identity(size) - diamond / diamond.sum())


def laplacian8(size: int, strength: float) -> Array:
    """Eight times the centre's excess over the mean of the square around it."""
    square = 1 - identity(size)
    return 8 * strength * (identity(size) - square / square.sum())


def sharpen(size: int, strength: float) -> Array:
    return identity(size) + laplacian(size, strength)


def prewitt(size: int, strength: float, angle: float) -> Array:
    across = np.sign(_offsets(size)[1])
    return strength * _turned(3 * across / across.clip(0).sum(), angle)


def sobel(size: int, strength: float, angle: float) -> Array:
    across = np.outer(_binomial(size), np.convolve(_binomial(size - 1), [-1, 1]))
    return strength * _turned(4 * across / across.clip(0).sum(), angle)


# A recipe's parameters are named after the sliders that set them.
RECIPES: dict[str, Callable[..., Array]] = {
    "Identity": identity,
    "Shift": shift,
    "Box blur": box,
    "Gaussian": gaussian,
    "Sharpen": sharpen,
    "Prewitt": prewitt,
    "Sobel": sobel,
    "Laplacian": laplacian,
    "Laplacian (8)": laplacian8,
}
