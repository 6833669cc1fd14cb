"""Transforms of one picture: (height, width, channels), as uint8 (0-255) or float (0-1).

Sizes are (height, width). A transform never changes its input, `record` reports what it drew and
`replay` repeats it, and its repr is the code that builds it.
"""

import lazy_loader

from ndkit.transforms.base import Transform, rng
from ndkit.transforms.colour import (
    Grayscale,
    RandomBrightness,
    RandomContrast,
    RandomHLS,
    RandomSaturation,
)
from ndkit.transforms.combine import Compose, Lambda, RandomApply, RandomChoice
from ndkit.transforms.convert import HWC2CHW, Decode, Normalize, ToTensor
from ndkit.transforms.filters import Convolve, GaussianBlur, GaussianNoise, RandomErasing
from ndkit.transforms.interpolation import Inter
from ndkit.transforms.levels import augmentation_level
from ndkit.transforms.resizing import CenterCrop, Pad, RandomCrop, RandomResizedCrop, Resize
from ndkit.transforms.warping import (
    RandomAffine,
    RandomHorizontalFlip,
    RandomRotation,
    RandomVerticalFlip,
)

__all__ = [
    "HWC2CHW",
    "CenterCrop",
    "Compose",
    "Convolve",
    "Decode",
    "GaussianBlur",
    "GaussianNoise",
    "Grayscale",
    "Inter",
    "Lambda",
    "Normalize",
    "Pad",
    "RandomAffine",
    "RandomApply",
    "RandomBrightness",
    "RandomChoice",
    "RandomContrast",
    "RandomCrop",
    "RandomErasing",
    "RandomHLS",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomSaturation",
    "RandomVerticalFlip",
    "Resize",
    "ToTensor",
    "Transform",
    "augmentation_level",
    "rng",
]

# MindSpore's two spellings import from here, so they load on first use.
__getattr__, _, _ = lazy_loader.attach(__name__, {"c_transforms", "py_transforms"})
