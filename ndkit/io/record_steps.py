"""ImageRecordIter's augmentation arguments, turned into ndkit's transforms in MXNet's order."""

from ndkit import arguments
from ndkit import transforms as T
from ndkit.transforms.mxnet_colour import PCANoise
from ndkit.transforms.mxnet_geometry import RecordWarp, WarpAndCrop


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
        hue = arguments.whole("random_h", random_h, 0, 180)
        lightness = arguments.whole("random_l", random_l, 0, 255)
        saturation = arguments.whole("random_s", random_s, 0, 255)
        steps.append(T.RandomHLS(hue, lightness, saturation, wrap_hue=False))
    if pca_noise:
        steps.append(PCANoise(pca_noise))
    if mirror or rand_mirror:
        steps.append(T.RandomHorizontalFlip(1 if mirror else 0.5))
    return T.Compose(steps)


def _bounds(name: str, smallest: float, largest: float) -> tuple[float, float]:
    return arguments.pair(f"(min_{name}, max_{name})", (smallest, largest), 0.01, 100)
