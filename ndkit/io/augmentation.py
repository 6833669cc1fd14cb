"""ImageRecordIter's augmentation arguments, turned into ndkit's transforms in MXNet's order."""

import numpy as np

from ndkit import arguments
from ndkit import transforms as T
from ndkit.arguments import Array
from ndkit.transforms.base import Params, as_picture, to_dtype
from ndkit.transforms.warping import linear_map, warp


class RecordWarp(T.RandomAffine):
    """RandomAffine as MXNet does it: whole degrees, on a canvas that grows with the scale."""

    def draw(self, image: Array) -> Params:
        params = super().draw(image)
        if isinstance(self.degrees, int):
            params["angle"] = int(T.rng().integers(-self.degrees, self.degrees, endpoint=True))
        return params

    def apply(self, image: Array, down: float = 0, right: float = 0, **shape: float) -> Array:
        return self.window(image, shape, (0, 0), self.canvas(image, shape["scale"]))

    def canvas(self, image: Array, scale: float) -> tuple[int, int]:
        """The (height, width) of the whole result."""
        height, width = _scaled(image, scale).astype(int).tolist()
        return arguments.canvas(max(1, height), max(1, width))

    def window(
        self, image: Array, params: Params, corner: tuple[int, int], size: tuple[int, int]
    ) -> Array:
        """Only the part of the result that has this (top, left) and (height, width)."""
        linear = linear_map(params["angle"], params["scale"], params["aspect"], params["shear"])
        new_centre = _scaled(image, params["scale"]) / 2 - corner
        shift = new_centre[::-1] - linear @ image.shape[1::-1] / 2
        matrix = np.column_stack([linear, shift])
        return warp(image, matrix, size, self.fill_value, self.interpolation)


def _scaled(image: Array, scale: float) -> Array:
    return np.array(image.shape[:2], np.float32) * np.float32(scale)


class WarpAndCrop(T.Transform):
    """A warp and then a crop, without computing the pixels that the crop would throw away."""

    def __init__(self, warp: RecordWarp, crop: T.CenterCrop) -> None:
        self.warp, self.crop = warp, crop

    def draw(self, image: Array) -> Params:
        params = self.warp.draw(image)
        blank = np.empty((*self.warp.canvas(image, params["scale"]), 0))
        return params | self.crop.draw(blank)

    def apply(self, image: Array, top: int, left: int, **params: float) -> Array:
        height, width = self.warp.canvas(image, params["scale"])
        if height < self.crop.height or width < self.crop.width:  # the crop must enlarge it
            return self.crop.apply(as_picture(self.warp.apply(image, **params)), top, left)
        return self.warp.window(image, params, (top, left), (self.crop.height, self.crop.width))


class PCANoise(T.Transform):
    """Add one random colour, along the directions in which ImageNet's pixels vary most.

    Takes RGB on the 0-255 scale. uint8 is rounded and clipped; floats are not.
    """

    _SPREADS = np.array([55.46, 4.794, 1.148])
    _DIRECTIONS = np.array(
        [[-0.5675, -0.5808, -0.5836], [0.7192, -0.0045, -0.6948], [0.4009, -0.8140, 0.4203]]
    )

    def __init__(self, sigma: float) -> None:
        self.sigma = arguments.number("pca_noise", sigma, 0)

    def draw(self, image: Array) -> Params:
        amounts = T.rng().normal(0, self.sigma, 3) * self._SPREADS
        return {"colour": (amounts @ self._DIRECTIONS).tolist()}

    def apply(self, image: Array, colour: list[float]) -> Array:
        result = image + np.array(colour[: image.shape[2]], np.float32)
        return to_dtype(result, image.dtype) if image.dtype == np.uint8 else result


def record_transform(
    size: tuple[int, int],
    /,
    *,
    resize: int = -1,
    inter_method: int = 1,
    max_rotate_angle: int = 0,
    rotate: int = -1,
    max_shear_ratio: float = 0,
    min_random_scale: float = 1,
    max_random_scale: float = 1,
    min_aspect_ratio: float | None = None,
    max_aspect_ratio: float = 0,
    pad: int = 0,
    fill_value: int = 255,
    rand_crop: bool = False,
    random_resized_crop: bool = False,
    min_random_area: float = 1,
    max_random_area: float = 1,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    random_h: int = 0,
    random_s: int = 0,
    random_l: int = 0,
    pca_noise: float = 0,
    mirror: bool = False,
    rand_mirror: bool = False,
) -> T.Compose:
    """Everything between decoding and normalising, for uint8 pictures, ending at `size`."""
    inter = T.Inter(arguments.whole("inter_method", inter_method, 0, 4))
    fill = arguments.whole("fill_value", fill_value, 0, 255)
    degrees = arguments.whole("max_rotate_angle", max_rotate_angle, 0, 360)
    rotate = arguments.whole("rotate", rotate, -1, 360)
    shear = arguments.number("max_shear_ratio", max_shear_ratio, 0, 10)
    scale = _bounds("random_scale", min_random_scale, max_random_scale)
    if min_aspect_ratio is None:
        stretch = arguments.number("max_aspect_ratio", max_aspect_ratio, 0, 1)
        aspect = max(0.01, 1 - stretch), 1 + stretch
    else:
        aspect = _bounds("aspect_ratio", min_aspect_ratio, max_aspect_ratio)

    steps: list[T.Transform] = []
    if arguments.whole("resize", resize, -1) > 0:
        steps.append(T.Resize(resize, inter))
    warp_aspect = (1, 1) if random_resized_crop else aspect
    if degrees or rotate > 0 or shear or scale != (1, 1) or warp_aspect != (1, 1):
        angles = (rotate, rotate) if rotate > 0 else degrees
        steps.append(RecordWarp(angles, scale, warp_aspect, shear, 0, fill, inter))
    if arguments.whole("pad", pad):
        steps.append(T.Pad(pad, fill))
    if random_resized_crop:
        area = _bounds("random_area", min_random_area, max_random_area)
        steps.append(T.RandomResizedCrop(size, area, aspect, inter))
    else:
        crop = (T.RandomCrop if rand_crop else T.CenterCrop)(size, enlarge=True)
        if steps and isinstance(steps[-1], RecordWarp):
            steps[-1] = WarpAndCrop(steps[-1], crop)
        else:
            steps.append(crop)

    if arguments.number("brightness", brightness, 0, 1):
        steps.append(T.RandomBrightness(brightness))
    if arguments.number("contrast", contrast, 0, 1):
        steps.append(T.RandomContrast(contrast))
    if arguments.number("saturation", saturation, 0, 1):
        steps.append(T.RandomSaturation(saturation))
    if random_h or random_l or random_s:
        steps.append(T.RandomHLS(random_h, random_l, random_s, wrap_hue=False))
    if pca_noise:
        steps.append(PCANoise(pca_noise))
    if mirror or rand_mirror:
        steps.append(T.RandomHorizontalFlip(1 if mirror else 0.5))
    return T.Compose(steps)


def _bounds(name: str, smallest: float, largest: float) -> tuple[float, float]:
    return arguments.pair(f"(min_{name}, max_{name})", (smallest, largest), 0.01, 100)
