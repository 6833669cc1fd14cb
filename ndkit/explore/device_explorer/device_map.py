"""The devices, the arrays on each, and the transfer that has just happened."""

from collections.abc import Mapping

import numpy as np

from ndkit.context import Context, Transfers
from ndkit.explore.device_explorer.program import Moment
from ndkit.viz.scene import Box, Line, Rect, Scene, Text

_WIDTH, _PITCH, _TOP, _BOTTOM = 600, 200, 36, 214


def draw_moment(moment: Moment, devices: list[Context], totals: Mapping[str, Transfers]) -> Scene:
    """`totals` are drawn as bars, under the devices."""
    scene = Scene(_WIDTH, 316, "Arrays on their devices, and the transfers between them")
    boxes = {
        device: Box(4 + number * _PITCH, _TOP, _PITCH - 10, _BOTTOM - _TOP)
        for number, device in enumerate(devices)
    }
    for device, box in boxes.items():
        _draw_device(scene, moment, device, box)
    if moment.moved:
        source, target, size = moment.moved
        start, end = boxes[source].centre[0], boxes[target].centre[0]
        scene.add(
            Line([(start, _TOP), (start, 22), (end, 22), (end, _TOP)], "mark", 3.5),
            Line([(end - 6, _TOP - 8), (end, _TOP), (end + 6, _TOP - 8)], "mark", 3.5),
            Text((start + end) / 2, 9, f"copying {size:,} bytes", bold=True),
        )
    _draw_bars(scene, totals)
    return scene


def _draw_device(scene: Scene, moment: Moment, device: Context, box: Box) -> None:
    held = {name: shape for name, (where, shape) in moment.arrays.items() if where == device}
    if device.device_type == "cpu" and moment.results:
        held["results"] = np.concatenate(moment.results).shape
    scene.add(
        Rect(box, stroke="soft", thickness=1.5, radius=8),
        Text(box.centre[0], box.top + 15, str(device), 16, bold=True),
    )
    for number, (name, shape) in enumerate(held.items()):
        chip = Box(box.left + 5, box.top + 30 + 24.3 * number, box.width - 10, 21)
        clashes = moment.error and name in ("batch", "kernel")
        y, room = chip.centre[1], chip.width - 68
        scene.add(
            Rect(
                chip, stroke="bad" if clashes else "accent", thickness=3 if clashes else 1, radius=5
            ),
            Text(chip.left + 5, y, name, 13, anchor="start", bold=True),
            Text(chip.right - 5, y, str(shape), 13, "soft", "end", room=room),
        )


def _draw_bars(scene: Scene, totals: Mapping[str, Transfers]) -> None:
    for left, measure, heading in ((170, "count", "Transfers"), (340, "bytes", "Bytes")):
        amounts = [getattr(transfers, measure) for transfers in totals.values()]
        scene.add(Text(left, _BOTTOM + 18, heading, anchor="start", bold=True))
        for number, amount in enumerate(amounts):
            y = _BOTTOM + 42 + 24 * number
            bar = Box(
                left, y - 8, (110 if measure == "count" else 165) * amount / max(*amounts, 1), 16
            )
            scene.add(
                Rect(bar, "line" if number else "accent", "none"),
                Text(bar.right + 5, y, f"{amount:,}", anchor="start"),
            )
    for number, name in enumerate(totals):
        scene.add(Text(160, _BOTTOM + 42 + 24 * number, name, anchor="end", bold=not number))
