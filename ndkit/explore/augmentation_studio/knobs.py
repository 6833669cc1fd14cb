"""Sliders and menus for the settings of one transform."""

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets

from ndkit import transforms as T
from ndkit.explore.augmentation_studio.recipes import KERNELS
from ndkit.explore.parts import Panel, column

Scale = tuple[float, float, float]  # least, most, step

_SIDE: Scale = (1, 192, 1)
_SHARE: Scale = (0, 1, 0.01)
_SIZE = {"height": _SIDE, "width": _SIDE}
_FILL: Scale = (0, 255, 1)
_INTER = {"automatic": None, **{mode.name: mode for mode in T.Inter}}
_MODES = {mode: mode for mode in ("constant", "edge", "reflect", "symmetric")}
_NO_RANGE = ("fill_value", "padding")  # several numbers here are a colour or sides, not a range

_KNOBS: dict[type, Mapping[str, Scale | Mapping[str, Any]]] = {
    T.CenterCrop: _SIZE,
    T.Convolve: {"kernel": KERNELS, "offset": _FILL},
    T.GaussianBlur: {"sigma": (0, 8, 0.1)},
    T.GaussianNoise: {"sigma": (0, 0.5, 0.01)},
    T.Grayscale: {"channels": {"1": 1, "3": 3}},
    T.Pad: {"padding": (0, 48, 1), "fill_value": _FILL, "mode": _MODES},
    T.RandomAffine: {
        "degrees": (0, 180, 1),
        "scale": (0, 0.9, 0.01),
        "aspect": (0, 0.9, 0.01),
        "shear": _SHARE,
        "shift": (0, 0.5, 0.01),
    },
    T.RandomApply: {"prob": _SHARE},
    T.RandomBrightness: {"amount": _SHARE},
    T.RandomContrast: {"amount": _SHARE},
    T.RandomCrop: _SIZE,
    T.RandomErasing: {"prob": _SHARE, "scale": _SHARE, "fill_value": _FILL},
    T.RandomHLS: {"hue": (0, 180, 1), "lightness": _FILL, "saturation": _FILL},
    T.RandomHorizontalFlip: {"prob": _SHARE},
    T.RandomResizedCrop: {**_SIZE, "scale": (0.01, 1, 0.01), "ratio": (0.25, 4, 0.01)},
    T.RandomRotation: {"degrees": (0, 180, 1), "fill_value": _FILL, "interpolation": _INTER},
    T.RandomSaturation: {"amount": _SHARE},
    T.RandomVerticalFlip: {"prob": _SHARE},
    T.Resize: {**_SIZE, "short_edge": _SIDE, "interpolation": _INTER},
}


class Knobs:
    """The controls of the transform being tuned. `watch` is called with each new control."""

    def __init__(self, watch: Callable[[ipywidgets.Widget], None]) -> None:
        self.box = column(grow=0).add_class("nd-tight")
        self.controls: dict[str, Any] = {}
        self._watch = watch
        self._transform: T.Transform | None = None
        self._shown: dict[str, Any] = {}
        self._nothing = Panel('<span class="nd-soft">Nothing to tune.</span>')

    def tuned(self) -> T.Transform | None:
        """A new transform, if a control has moved since the last call."""
        values = {name: control.value for name, control in self.controls.items()}
        moved = {name: value for name, value in values.items() if value != self._shown[name]}
        self._shown = values
        if self._transform is None or not moved:
            return None
        moved = {name: _tidy(value) for name, value in moved.items()}
        self._transform = type(self._transform)(**self._transform.settings | moved)
        return self._transform

    def show(self, transform: T.Transform | None) -> None:
        """Offer this transform's settings. The controls stay if they are its own already."""
        if transform is self._transform and self.box.children:
            return
        old, self._transform = self.controls, transform
        settings = transform.settings if transform else {}
        self.controls = {
            name: _control(name, settings[name], choices)
            for name, choices in _KNOBS.get(type(transform), {}).items()
            if name in settings and (name not in _NO_RANGE or not isinstance(settings[name], tuple))
        }
        self._shown = {name: control.value for name, control in self.controls.items()}
        self.box.children = [*self.controls.values()] or [self._nothing]
        for control in self.controls.values():
            self._watch(control)
        for control in old.values():
            control.close()


def _control(name: str, value: Any, choices: Scale | Mapping[str, Any]) -> ipywidgets.Widget:
    if isinstance(choices, Mapping):
        options = dict(choices) if value in choices.values() else {"yours": value, **choices}
        return ipywidgets.Dropdown(options=list(options.items()), value=value, description=name)
    is_range = isinstance(value, tuple)
    ends = value if is_range else (value,)
    least, most, step = min(choices[0], *ends), max(choices[1], *ends), choices[2]
    kind = ipywidgets.FloatRangeSlider if is_range else ipywidgets.FloatSlider
    scale = {
        "min": least,
        "max": most,
        "step": step,
        "readout_format": ".0f" if step == 1 else ".2f",
    }
    return kind(value=value, description=name, **scale)


def _tidy(value: Any) -> Any:
    """A slider's 0.30000000000000004 as 0.3, and its 20.0 as 20."""
    if isinstance(value, tuple):
        return tuple(map(_tidy, value))
    if isinstance(value, float):
        return int(value) if value.is_integer() else round(value, 4)
    return value
