"""What explorers are built from. docs/explorers.md shows how to write one."""

from ndkit.explore.parts.canvas import Canvas
from ndkit.explore.parts.explorer import Explorer, Preset, Value
from ndkit.explore.parts.layout import column, row
from ndkit.explore.parts.panels import Gallery, NumberGrid, Panel
from ndkit.explore.parts.picture_input import load_picture, shrink
from ndkit.explore.parts.stepper import Stepper

__all__ = [
    "Canvas",
    "Explorer",
    "Gallery",
    "NumberGrid",
    "Panel",
    "Preset",
    "Stepper",
    "Value",
    "column",
    "load_picture",
    "row",
    "shrink",
]
