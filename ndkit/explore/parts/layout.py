"""Rows and columns that share out an explorer's fixed height and width."""

from collections.abc import Iterator

from ipywidgets import Box, Widget


def row(*children: Widget, grow: float = 1) -> Box:
    """Side by side. `grow` is its share of the spare space; 0 makes it as small as its contents."""
    return _box("nd-row", children, f"{grow} 1 0" if grow else "0 0 auto")


def column(*children: Widget, grow: float = 1, width: float | None = None) -> Box:
    """One above another. `width`, in em, fixes its width in a row."""
    if width is not None:
        return _box("nd-column", children, f"0 0 {width}em")
    return _box("nd-column", children, f"{grow} 1 0" if grow else "0 0 auto")


def descendants(widget: Widget) -> Iterator[Widget]:
    """The widget and all inside it that are not hidden, in reading order."""
    if widget.layout.display != "none":
        yield widget
        for child in getattr(widget, "children", ()):
            yield from descendants(child)


def dispose(widget: Widget) -> None:
    """Close a widget with its layout, its style and all inside it. An open one is never freed."""
    for inner in (*getattr(widget, "children", ()), *_belongings(widget)):
        dispose(inner)
    Widget.close(widget)


def _belongings(widget: Widget) -> list[Widget]:
    return [getattr(widget, name) for name in ("layout", "style") if widget.has_trait(name)]


def _box(kind: str, children: tuple[Widget, ...], flex: str) -> Box:
    return Box(children, layout={"flex": flex}).add_class(kind)
