"""The class that every explorer extends."""

import base64
import copy
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import ipywidgets
import traitlets

from ndkit.errors import FormatError, MXNetError
from ndkit.explore.parts.header import MAX_UPLOAD_BYTES, Header
from ndkit.explore.parts.layout import column, descendants
from ndkit.explore.parts.panels import Panel
from ndkit.explore.parts.part import Part, dragging
from ndkit.explore.parts.still import montage
from ndkit.formats import picture as pictures
from ndkit.viz.highlighting import highlight
from ndkit.viz.pixels import Pixels

Kind = TypeVar("Kind")


class Preset:
    """One teaching point, in a sentence, and the control values that show it."""

    def __init__(self, note: str, /, **values: Any) -> None:
        self.note, self.values = note, values


class Value(traitlets.HasTraits):
    """A control with no widget, such as a list that buttons edit. Replace it, never mutate it."""

    value = traitlets.Any()

    def __init__(self, value: Any = None) -> None:
        super().__init__(value=value)


class Explorer(ipywidgets.Box):
    """A live widget with presets, a reset, readable `state` and the `code` for what it shows.

    A mistake is shown in place and kept in `error`, and the explorer goes on working.
    """

    title: ClassVar[str]
    hint: ClassVar[str] = ""  # what to try, shown until a preset is chosen
    presets: Mapping[str, Preset] = {}
    css: ClassVar[str] = ""
    takes: ClassVar[tuple[str, ...]] = ()  # paths that its first argument takes: picture, folder

    def __init__(self, body: ipywidgets.Widget, controls: Mapping[str, Any]) -> None:
        """`controls` names everything with a `value` that `draw` depends on."""
        self.controls = dict(controls)
        self.error: Exception | None = None
        self._defaults = self.state
        self._lock = threading.RLock()  # Jupyter may run callbacks on another thread
        self._changing = False
        self._code_is_open = False
        self._uploaded = ""
        self._header = self._make_header()
        stage = column(self._header, column(body).add_class("nd-body")).add_class("nd-stage")
        super().__init__([stage])
        self.add_class("nd-explorer")
        self.draw()
        for control in self.controls.values():
            self.watch(control)

    # What each explorer provides.

    def draw(self) -> None:
        """Bring everything shown into line with the controls."""
        raise NotImplementedError

    def code(self) -> str:
        """Python that reproduces what is shown."""
        raise NotImplementedError

    def use_picture(self, picture: Pixels, name: str) -> None:
        """Take an uploaded uint8 (H, W, 3) picture. Defining it adds the upload button."""
        raise MXNetError(f"{type(self).__name__} does not take a picture.")

    def still(self) -> Pixels | str:
        """A picture for static pages, as uint8 (H, W, 3) or SVG text."""
        return montage(self.title, [tile for part in self.find(Part) for tile in part.stills()])

    # What users call.

    @property
    def state(self) -> dict[str, Any]:
        """The value of each control, by name. `set(**state)` returns to it."""
        return {name: copy.copy(control.value) for name, control in self.controls.items()}

    def set(self, **values: Any) -> None:
        """Move several controls, and redraw once."""
        if unknown := values.keys() - self.controls.keys():
            raise MXNetError(
                f"{type(self).__name__} has no control named {', '.join(sorted(unknown))}. "
                f"It has {', '.join(self.controls)}."
            )
        with self.changing():
            for name, value in values.items():
                try:
                    self.controls[name].value = copy.copy(value)
                except traitlets.TraitError as error:
                    choices = getattr(self.controls[name], "options", None)
                    reason = f"Choose from {choices}." if choices else error
                    raise MXNetError(f"{name} cannot be {value!r}. {reason}") from error

    def preset(self, name: str) -> None:
        """Show one of `presets`. Controls that it does not name go back to how they began."""
        if name not in self.presets:
            raise MXNetError(f"There is no preset {name!r}. Choose from {list(self.presets)}.")
        self.set(**self._defaults | self.presets[name].values)
        self._announce(name, self.presets[name].note)

    def reset(self) -> None:
        """Put every control back to how it began. Your own data stays."""
        self.set(**self._defaults)
        self._leave_preset()

    def upload(self, data: bytes, name: str) -> None:
        """Use the bytes of a picture file, as the upload button does."""
        with self.changing():
            self.use_picture(pictures.decode(data, name=name), name)
            self._uploaded = name

    def find(self, kind: type[Kind]) -> list[Kind]:
        """The widgets of one class that are on show, in reading order."""
        return [widget for widget in descendants(self) if isinstance(widget, kind)]

    def html(self) -> str:
        """The words, numbers and diagrams on show, below the header."""
        return "".join(panel.html for panel in self.find(Panel))

    # What explorers call.

    def watch(self, widget: traitlets.HasTraits, trait: str = "value") -> None:
        """Redraw when a trait changes. Controls are watched already."""
        widget.observe(self._on_change, trait)

    def button(self, label: str, action: Callable[[], object]) -> ipywidgets.Button:
        """A button that calls `action` and then redraws."""

        def press(_button: object) -> None:
            with self.changing():
                action()

        button = ipywidgets.Button(description=label)
        button.on_click(press)
        return button

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Make changes in this block: one redraw follows, and an error is shown in place."""
        with self._lock:
            if self._changing:
                yield
                return
            self._changing, self.error = True, None
            try:
                with self._reporting():
                    yield
                with self._reporting():
                    self.draw()
                    self._show_code(self._code_is_open)
                self._after_draw()
            finally:
                self._changing = False

    # The machinery.

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Jupyter would hide it in a log
            self.error = self.error or error

    def _on_change(self, change: Any) -> None:
        """Redraw before returning. The browser holds back and merges a control's later changes
        until the kernel has dealt with this one, so a fast drag leaves no backlog."""
        if getattr(change.owner, change.name) is not change.new:
            return  # an earlier observer replaced the value, and that was drawn
        token = dragging.set("Slider" in type(change.owner).__name__)
        try:
            with self.changing():
                pass
        finally:
            dragging.reset(token)

    def _after_draw(self) -> None:
        header = self._header
        with header.hold_sync():
            header.error = _message(self.error)
            if any(part.is_draft for part in self.find(Part)):
                header.drafts += 1

    def _announce(self, preset: str, note: str) -> None:
        with self._header.hold_sync():
            self._header.preset, self._header.note = preset, note

    def _leave_preset(self, _change: object = None) -> None:
        self._announce("", self.hint)

    def _settle(self) -> None:
        with self._lock:
            for part in self.find(Part):
                if part.is_draft:
                    part.settle()

    def _show_code(self, is_open: bool) -> None:
        self._code_is_open = is_open
        code = self.code() if is_open else ""
        if self._uploaded and repr(self._uploaded) in code:  # an upload is never saved
            code = f"# First put {self._uploaded!r} in the notebook's folder.\n{code}"
        self._header.code = code and highlight(code)

    def _toggle_code(self, is_open: bool) -> None:
        with self._lock:
            with self._reporting():
                self._show_code(is_open)
            self._header.error = _message(self.error)

    def _refuse_upload(self, name: str) -> None:
        with self.changing():
            raise FormatError(f"{name} is over {MAX_UPLOAD_BYTES // 10**6} MB. Use a smaller file.")

    def _make_header(self) -> Header:
        actions: dict[str, Callable[..., None]] = {
            "preset": self.preset,
            "reset": self.reset,
            "upload": self.upload,
            "too_large": self._refuse_upload,
            "settle": self._settle,
            "code": self._toggle_code,
        }
        uploads = type(self).use_picture is not Explorer.use_picture
        return Header(
            actions,
            title=self.title,
            note=self.hint,
            presets=list(self.presets),
            css=self.css,
            upload_limit=MAX_UPLOAD_BYTES if uploads else 0,
        )

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, Any]:
        bundle, still = super()._repr_mimebundle_(**kwargs), self.still()
        if isinstance(still, str):
            return bundle | {"image/svg+xml": still}
        return bundle | {"image/png": base64.b64encode(pictures.encode(still)).decode()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: run this cell to use it>"


def _message(error: Exception | None) -> str:
    if error is None:
        return ""
    return str(error) if isinstance(error, MXNetError) else f"{type(error).__name__}: {error}"
