"""The convolution stepper's teaching points."""

from typing import Any

from ndkit.explore.parts import Preset


def _preset(note: str, **values: int) -> Preset:
    """It sets every slider, so that the note holds for any square input and kernel."""
    others = {"pad": 0, "stride": 1, "dilate": 1, "channels": 1, "filters": 1}
    return Preset(note, _is_square, **others | values)


def _is_square(stepper: Any) -> bool:
    return all(array.shape[2] == array.shape[3] for array in (stepper.data, stepper.weight))


PRESETS = {
    "Shrinking": _preset(
        "With no padding the kernel must stay inside, so 3 × 3 loses a pixel on each side.",
        size=5,
        kernel=3,
    ),
    "Same size": _preset(
        "A border of zeros lets the kernel's centre visit every pixel. Pad by (kernel − 1) / 2 "
        "and the output is as large as the input.",
        size=5,
        kernel=3,
        pad=1,
    ),
    "Stride 2": _preset(
        "The window moves two pixels at a time, which about halves each side.",
        size=8,
        kernel=3,
        pad=1,
        stride=2,
    ),
    "Left over": _preset(
        "The stride does not divide the room evenly, so the formula rounds down. Play it: the "
        "last row and column are never used.",
        size=6,
        kernel=3,
        stride=2,
    ),
    "Dilation": _preset(
        "Gaps between the weights let nine of them reach across 5 × 5 pixels.",
        size=7,
        kernel=3,
        dilate=2,
    ),
    "Channels": _preset(
        "A filter has one kernel for each input channel. Their sums are added, so one filter "
        "still gives one output channel.",
        size=4,
        kernel=2,
        channels=3,
    ),
    "Filters": _preset(
        "Each filter goes over the whole input with weights of its own, and makes one output "
        "channel.",
        size=4,
        kernel=2,
        channels=3,
        filters=2,
    ),
    "Pointwise": _preset(
        "A 1 × 1 kernel sees no neighbours. It only mixes the channels of one pixel.",
        size=4,
        kernel=1,
        channels=3,
    ),
}
