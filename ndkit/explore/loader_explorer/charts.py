"""The explorer's two charts, as HTML: the file with its parts, and bars of milliseconds."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from ndkit.arguments import Array
from ndkit.io.picture_iter import Pictures
from ndkit.notation.numerals import numeral

MOST_CELLS = 240

CSS = """
.nd-chart-title { font-weight: 600; white-space: nowrap; }
.nd-chart-title span { color: var(--nd-soft); font-weight: 400; }
.nd-file, .nd-parts { display: flex; position: relative; }
.nd-file { height: 1.2em; margin-top: 0.75em; }
.nd-file i { flex: 1; box-shadow: inset -1px 0 #0003; }
.nd-file b { position: absolute; bottom: 100%; translate: -50%; font-size: 0.7em; line-height: 1; }
.nd-file .nd-pad { color: var(--nd-mark); }
.nd-parts div { flex: 1 1 0; min-width: 0; box-sizing: border-box; overflow: hidden;
  box-shadow: inset 0 0 0 1px var(--nd-line); font-size: 0.85em; line-height: 1.7;
  text-align: center; white-space: nowrap; }
.nd-parts .nd-mine { box-shadow: inset 0 0 0 2px var(--nd-accent); font-weight: 600;
  background: color-mix(in srgb, var(--nd-accent) 22%, var(--nd-page)); }
.nd-bars { display: grid; grid-template-columns: 6.5em 1fr minmax(3.8em, max-content);
  gap: 0 0.5em; align-items: center;
  font-size: 0.9em; line-height: 1.25; font-variant-numeric: tabular-nums; }
.nd-bars i { height: 0.8em; min-width: 1px; border-radius: 0.15em; background: var(--nd-accent); }
.nd-bars .nd-slowest { background: var(--nd-mark); }
.nd-bars output { text-align: right; }
"""


def label(source: Pictures, index: int) -> str:
    """The name of a record's class, or else its label."""
    value, classes = source.label(index).tolist(), source.classes
    return classes[int(value)] if classes and value in range(len(classes)) else str(value)


def file_html(
    source: Pictures, parts: Sequence[Array], mine: int, batch: list[int], pad: int
) -> str:
    """The records in a row, with arrows at those in the batch and the parts beneath."""
    count, ids = len(source), source.ids
    ascending = bool((ids[1:] > ids[:-1]).all())
    cells, hues = [], dict[str, float]()
    for index in np.linspace(0, count - 1, min(count, MOST_CELLS), dtype=int).tolist():
        name = label(source, index)
        hue = hues.setdefault(name, 200 + 137.5 * len(hues))  # neighbours get distant hues
        title = escape(f"id {ids[index]}: {name}")
        cells.append(f'<i style="background:hsl({hue} 55% 62%)" title="{title}"></i>')
    for row, index in enumerate(batch):
        kind = "nd-pad" if row >= len(batch) - pad else ""
        cells.append(f'<b class="{kind}" style="left:{(index + 0.5) / count:.2%}">▼</b>')
    boxes = []
    for number, part in enumerate(parts):
        if len(part):
            span = f"{ids[part[0]]}–{ids[part[-1]]}" if ascending else f"{len(part):,} records"
            kind = "nd-mine" if number == mine else ""
            text = f"part {number}: {span}" if len(part) > count / 6 else span
            boxes.append(
                f'<div class="{kind}" style="flex-grow:{len(part)}" '
                f'title="part {number}: {len(part):,} records">{text}</div>'
            )
    note = f"coloured by class; ▼ is in this batch; part {mine} gets {len(parts[mine]):,}"
    title = f"The file's {count:,} records"
    if not np.array_equal(ids, np.arange(count)):
        title = f"{count:,} records, by id"
    return (
        _heading(title, note)
        + f'<div class="nd-file">{"".join(cells)}</div><div class="nd-parts">{"".join(boxes)}</div>'
    )


def bars_html(title: str, note: str, milliseconds: Mapping[str, float], slowest: str) -> str:
    """A bar for each time, with the one named `slowest` marked."""
    longest = max(milliseconds.values())
    rows = [
        f'<span>{name}</span><i class="{"nd-slowest" if name == slowest else ""}" '
        f'style="width:{value / longest:.1%}"></i><output>{numeral(value, 3, places=2)}</output>'
        for name, value in milliseconds.items()
    ]
    return _heading(title, note) + f'<div class="nd-bars">{"".join(rows)}</div>'


def _heading(title: str, note: str) -> str:
    return f'<div class="nd-chart-title">{title} <span>{note}</span></div>'
