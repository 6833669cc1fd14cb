"""MindSpore's array flavour: ndkit's own transforms, under the name that it gives them."""

from ndkit import transforms
from ndkit.transforms import *  # noqa: F403

__all__ = transforms.__all__
