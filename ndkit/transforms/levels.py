"""Three ready-made strengths of augmentation, each adding to the one before."""

from ndkit.arguments import Ints, whole
from ndkit.transforms.base import Transform
from ndkit.transforms.colour import RandomHLS
from ndkit.transforms.combine import Compose
from ndkit.transforms.interpolation import Inter
from ndkit.transforms.resizing import CenterCrop, RandomCrop
from ndkit.transforms.warping import RandomAffine, RandomHorizontalFlip

GREY = 127

# What levels 1, 2 and 3 add, under the names of a training script's flags.
_ADDED: list[dict[str, float]] = [
    {"random_crop": 1, "random_mirror": 1},
    {"max_random_h": 36, "max_random_s": 50, "max_random_l": 50},
    {"max_random_rotate_angle": 10, "max_random_shear_ratio": 0.1, "max_random_aspect_ratio": 0.25},
]


def level_flags(level: int) -> dict[str, float]:
    """Everything that `level` switches on."""
    added = _ADDED[: whole("level", level, 0, len(_ADDED))]
    return {name: value for flags in added for name, value in flags.items()}


def augmentation_level(level: int, size: Ints) -> Compose:
    """The transforms of level 0, 1, 2 or 3, ending at `size`. They keep dtype, and expect uint8.

    Level 0 crops the centre. Level 1 crops at random and mirrors, level 2 adds colour shifts, and
    level 3 adds a warp. `io.set_data_aug_level` gives ImageRecordIter the same settings.

    >>> augmentation_level(1, (24, 32))
    Compose([RandomCrop(height=24, width=32, enlarge=True), RandomHorizontalFlip()])
    """
    flags = level_flags(level)
    steps: list[Transform] = []
    if level >= 3:
        warp = RandomAffine(
            degrees=flags["max_random_rotate_angle"],
            aspect=flags["max_random_aspect_ratio"],
            shear=flags["max_random_shear_ratio"],
            fill_value=GREY,
            interpolation=Inter.LINEAR,
        )
        steps.append(warp)
    steps.append(RandomCrop(size, enlarge=True) if level >= 1 else CenterCrop(size, enlarge=True))
    if level >= 2:
        hue, lightness, saturation = (int(flags[f"max_random_{part}"]) for part in "hls")
        steps.append(RandomHLS(hue, lightness, saturation, wrap_hue=False))
    if level >= 1:
        steps.append(RandomHorizontalFlip())
    return Compose(steps)
