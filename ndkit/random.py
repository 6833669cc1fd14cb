"""Seeding, and the random arrays that MXNet also offers under this name."""

from ndkit.ndarray.random import multinomial, normal, randint, randn, shuffle, uniform
from ndkit.rng import seed

__all__ = ["multinomial", "normal", "randint", "randn", "seed", "shuffle", "uniform"]
