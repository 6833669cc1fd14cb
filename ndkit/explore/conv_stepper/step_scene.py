"""One step of a convolution as a picture: the same on screen and in the GIF."""

import numpy as np

from ndkit.explore.conv_stepper.arithmetic import Arithmetic
from ndkit.notation.grids import shared_limits
from ndkit.notation.numerals import numeral
from ndkit.notation.sums import worked_sum
from ndkit.ops.windows import Slide
from ndkit.viz.scene import Box, Scene, Text, fitted

WIDTH, HEIGHT = 780, 440
_TOP, _BOTTOM, _OUTPUTS = 22, 340, 545  # of the grids, and where the outputs start
_LONGEST_SUM = 115  # characters


def draw_step(conv: Arithmetic, step: int) -> Scene:
    scene = Scene(WIDTH, HEIGHT, "A kernel sliding over its input")
    if len(conv.data) == 1:
        _draw_one_channel(scene, conv, step)
    else:
        _draw_channels(scene, conv, step)
    _draw_outputs(scene, conv, step)
    rule = "output side = ⌊(input + 2 × pad − dilation × (kernel − 1) − 1) / stride⌋ + 1"
    sides = _formula(conv.down)
    if conv.down != conv.across:
        sides = f"height {sides};  width {_formula(conv.across)}"
    else:
        sides = f"output side {sides}"
    room = WIDTH - 10
    scene.add(
        Text(WIDTH / 2, 362, _sum(conv, step), 17, bold=True, room=room),
        Text(WIDTH / 2, 399, rule, 15, "soft", room=room),
        Text(WIDTH / 2, 424, sides, 17, "accent", bold=True, room=room),
    )
    return scene


def _formula(slide: Slide) -> str:
    inside = f"{slide.length} + 2 × {slide.pad} − {slide.dilate} × ({slide.kernel} − 1) − 1"
    return f"= ⌊({inside}) / {slide.stride}⌋ + 1 = {slide.stops}"


def _sum(conv: Arithmetic, step: int) -> str:
    """One term for each channel or, if there is only one channel, for each weight."""
    position, products = conv.position(step), conv.products(step)
    terms = products.sum(axis=(1, 2))[:, None]
    if len(products) == 1:
        terms = np.column_stack([conv.patch(step).ravel(), conv.weight[position[0]].ravel()])
    working, sign, answer = worked_sum(terms, conv.output[position], conv.places)
    if len(terms) > 9 or len(working) > _LONGEST_SUM:
        return f"output{list(position)} = the sum of the {products.size} products {sign} {answer}"
    return f"output{list(position)} {sign} {working} {sign} {answer}"


def _place(scene: Scene, shape: tuple[int, ...], room: Box, caption: str) -> Box:
    """Fit a grid into `room`, and write the caption above it."""
    box = fitted(shape, room)
    scene.add(Text(box.centre[0], box.top - 11, caption, bold=True, room=room.width + 14))
    return box


def _draw_input(scene: Scene, conv: Arithmetic, step: int, channel: int, room: Box) -> None:
    name = "input" if len(conv.data) == 1 else f"channel {channel}"
    caption = "{}: {} × {}".format(name, *conv.data.shape[1:])
    box = _place(scene, conv.is_padding.shape, room, caption)
    table, window = conv.padded[channel], conv.window(step)
    limits = shared_limits(conv.padded, headroom=3)  # pale, so that the window stands out
    scene.numbers(table, box, limits, highlight=window, faded=conv.is_padding)


def _draw_one_channel(scene: Scene, conv: Arithmetic, step: int) -> None:
    _draw_input(scene, conv, step, 0, Box(4, _TOP, 330, _BOTTOM - _TOP))
    kernel, products = (
        conv.weight[conv.position(step)[0], 0],
        conv.products(step)[0],
    )
    box = _place(scene, kernel.shape, Box(372, _TOP, 144, 140), "× kernel")
    scene.numbers(kernel, box, shared_limits(conv.weight))
    box = _place(scene, kernel.shape, Box(372, _BOTTOM - 140, 144, 140), "= products")
    scene.numbers(products, box)


def _draw_channels(scene: Scene, conv: Arithmetic, step: int) -> None:
    number, products = conv.position(step)[0], conv.products(step)
    pitch = (_OUTPUTS - 6) / len(products)
    for channel, kernel in enumerate(conv.weight[number]):
        left, width = 4 + channel * pitch, pitch - 12
        _draw_input(scene, conv, step, channel, Box(left, _TOP, width, 180))
        caption = f"× weight[{number}, {channel}]"
        box = _place(scene, kernel.shape, Box(left, 228, width, 92), caption)
        scene.numbers(kernel, box, shared_limits(conv.weight))
        scene.add(
            Text(
                box.centre[0], 334, f"gives {numeral(products[channel].sum(), places=conv.places)}"
            )
        )


def _draw_outputs(scene: Scene, conv: Arithmetic, step: int) -> None:
    output = conv.output
    steps, pitch = np.arange(output.size).reshape(output.shape), _BOTTOM / len(output)
    for number, (table, order) in enumerate(zip(output, steps, strict=True)):
        name = "output" if len(output) == 1 else f"output {number}"
        room = Box(_OUTPUTS + 8, _TOP + number * pitch, WIDTH - _OUTPUTS - 12, pitch - _TOP - 2)
        box = _place(scene, table.shape, room, "{}: {} × {}".format(name, *table.shape))
        masks = {"highlight": order == step, "blank": order > step}
        scene.numbers(table, box, shared_limits(output), order, places=conv.places, **masks)
