"""The stepper's lanes as SVG: what each stage holds, and what it has handed on."""

from collections.abc import Sequence
from html import escape

from ndkit.explore.pipeline_stepper.trace import Item, Lane, Recipe, Trace

WIDTH, HEIGHT, LEFT = 790, 440, 104
ROOM = WIDTH - LEFT - 12
CHIP, PITCH, LANE = 28, 33, 82
TEXT, SOFT = "var(--nd-text,#212121)", "var(--nd-soft,#666)"
TINT = "var(--nd-tint,#f2f2f2)"
ACCENT, BAD = "var(--nd-accent,#1976d2)", "var(--nd-bad,#d32f2f)"


def lanes_svg(trace: Trace, step: int, colours: Sequence[str]) -> str:
    """The whole pipeline after `step` events. Outside an explorer it has light colours."""
    lanes = trace.lanes(step)
    active, item = trace.events[step - 1] if step else (None, None)
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="var(--nd-page,#fff)"/>']
    for index, lane in enumerate(lanes):
        outline = f'stroke="{ACCENT}" stroke-width="2.5"' if index == active else ""
        card = f'<rect x="2" width="{WIDTH - 4}" height="{LANE}" rx="8" fill="{TINT}" {outline}/>'
        last = index == len(lanes) - 1
        card += _text(12, 27, lane.kind, TEXT, 'font-size="18" font-weight="700"')
        card += _text(12, 66, "to your loop" if last else "handed on", TEXT if last else SOFT)
        card += _holding(trace.recipe, lane, colours)
        mark = index == active and item is not None
        card += _at(LEFT, 61, _chips(lane.handed, ROOM, colours, per_pass=lane.per_pass, mark=mark))
        parts.append(_at(0, 2 + index * (LANE + 6), card))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        f'aria-label="{escape(trace.story(step))}" font-family="sans-serif" font-size="14">'
        f"{''.join(parts)}</svg>"
    )


def _holding(recipe: Recipe, lane: Lane, colours: Sequence[str]) -> str:
    """A lane's upper line: what the source has yet to read, or what waits inside a stage."""
    if lane.kind == "source":
        read = recipe.samples if lane.has_run_out else len(lane.handed) % recipe.samples
        unread = [Item((number,), (0,), False) for number in range(read, recipe.samples)]
        return _at(LEFT, 22, _chips(unread, ROOM, colours))
    places = {"shuffle": recipe.buffer_size, "batch": recipe.batch_size}.get(lane.kind, 1)
    line = _at(LEFT, 22, _chips(lane.held, ROOM, colours, empty=places - len(lane.held)))
    if lane.dropped:
        left = LEFT + places * PITCH + 90
        dropped = _chips(lane.dropped, LEFT + ROOM - left, colours)
        line += _text(left - 64, 27, "dropped", BAD, 'font-weight="700"')
        line += _at(left, 22, f'<g opacity=".6">{dropped}</g>')
    return line


def _chips(
    items: Sequence[Item],
    room: float,
    colours: Sequence[str],
    empty: int = 0,
    per_pass: int = 0,
    mark: bool = False,
) -> str:
    """A line of items, then of empty places, shrunk to fit. A bar marks each new pass."""
    parts, x = [], 0
    for position, item in enumerate(items):
        if position and per_pass and position % per_pass == 0:
            parts.append(f'<path d="M{x + 4} -16v32" stroke="{TEXT}" stroke-width="2"/>')
            x += 11
        width = PITCH * len(item.numbers) + (6 if item.is_batch else 0)
        newest = mark and position == len(items) - 1
        if item.is_batch or newest:
            stroke = f'"{ACCENT}" stroke-width="3"' if newest else f'"{TEXT}" stroke-width="1.2"'
            box = f'x="{x}" y="-17" width="{width}" height="34" rx="6"'
            parts.append(f'<rect {box} fill="none" stroke={stroke}/>')
        first = x + (width - PITCH * (len(item.numbers) - 1)) / 2
        for place, (number, angle) in enumerate(zip(item.numbers, item.angles, strict=True)):
            parts.append(_chip(first + place * PITCH, number, angle, colours[number]))
        x += width + (5 if item.is_batch else 0)
    for _ in range(empty):
        box = f'x="{x + 2.5}" y="-14" width="{CHIP}" height="{CHIP}" rx="5"'
        parts.append(f'<rect {box} fill="none" stroke="{SOFT}" stroke-dasharray="3 3"/>')
        x += PITCH
    return f'<g transform="scale({min(1, room / max(x, 1)):.3f})">{"".join(parts)}</g>'


def _chip(x: float, number: int, angle: int, colour: str) -> str:
    square = f'<rect x="-14" y="-14" width="{CHIP}" height="{CHIP}" rx="5" fill="{colour}"/>'
    digits = _text(
        0, 6, str(number), "#111", 'text-anchor="middle" font-size="17" font-weight="700"'
    )
    return f'<g transform="translate({x} 0) rotate({-angle})">{square}{digits}</g>'


def _text(x: float, y: float, text: str, colour: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" {style}>{text}</text>'


def _at(x: float, y: float, content: str) -> str:
    return f'<g transform="translate({x} {y})">{content}</g>'
