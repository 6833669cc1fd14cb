"""A student's written answers, as their marker is shown them."""

import html
import re
from collections.abc import Mapping
from dataclasses import replace

from ndkit.grader import blanking
from ndkit.grader.classroom import digests
from ndkit.grader.classroom.records import Writing
from ndkit.grader.classroom.submissions import Files, is_code
from ndkit.grader.notebook import Cell
from ndkit.prose.untrusted import Untrusted

CHARACTERS = 20_000  # of one answer, that are shown
_DATA = re.compile(r"data:(image/[\w.+-]+);base64,([A-Za-z0-9+/=]+)")
_PICTURES = re.compile(r'<img [^>]*?src="([^"]*)"')


def words(text: str) -> str:
    """A digest that line breaks and spaces do not change."""
    return digests.of(text.split()) if text.strip() else ""


def writing(
    given: blanking.Blank, name: str, notebooks: Mapping[str, tuple[list[Cell], Files]]
) -> Writing:
    """The answer in each notebook where it differs. Each comes with the files beside it."""
    shown, parts = {}, []
    for title, (cells, beside) in notebooks.items():
        text = words(blanking.written_answer(given, name, cells))
        if text and text not in shown:
            page = as_html(blanking.written_cells(given, name, cells), beside)
            shown[text] = (title, page)
            # It may say "see my PDF", so whatever came with it but code is part of it.
            extras = [path for file, path in beside.items() if not is_code(file)]
            parts.append([text, _PICTURES.findall(page), sorted(map(digests.of_file, extras))])
    if not shown:
        cells, beside = next(iter(notebooks.values()))
        others = as_html(blanking.other_writing(given, cells), beside)
        lead = _aside("Nothing is typed at this question. Other text in the notebook:")
        return Writing("", "", others and lead + others)
    pages = [_aside(f"In {title}:") * (len(shown) > 1) + page for title, page in shown.values()]
    return Writing(digests.of(parts), " ".join(shown), "".join(pages))


def as_html(cells: list[Cell], beside: Files) -> str:
    prose, room, parts = Untrusted(beside), CHARACTERS, []
    for cell in map(_with_pictures_apart, cells):
        source = cell.source[: max(room, 0)]
        room -= len(cell.source)
        if source and cell.kind == "markdown":
            parts.append(prose.as_html(source, cell.attachments))
        elif source:
            parts.append(f"<pre>{html.escape(source)}</pre>")
    if room < 0:
        parts.append(
            f"<p><mark>The answer is cut here: {-room:,} more characters are not shown. They are "
            "in the notebook.</mark></p>"
        )
    return "".join(parts)


def _with_pictures_apart(cell: Cell) -> Cell:
    """Colab pastes a picture into the text itself, where it would count as a million characters."""
    pasted = dict(cell.attachments) if isinstance(cell.attachments, dict) else {}

    def attach(found: re.Match[str]) -> str:
        name = f"pasted-picture-{len(pasted) + 1}"
        pasted[name] = {found[1]: found[2]}
        return f"attachment:{name}"

    source = _DATA.sub(attach, cell.source)
    return replace(cell, source=source, attachments=pasted)


def _aside(text: str) -> str:
    return f'<p class="quiet"><i>{html.escape(text)}</i></p>'
