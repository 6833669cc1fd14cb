"""The signs by which a notebook says that part of it is not for students."""

import re
import unicodedata

from ndkit.grader.notebook import Cell

MARKER = re.compile(r"\W*(BEGIN|END)\s+(SOLUTION|HIDDEN\s+TESTS|MARK\s+SCHEME)\W*$", re.IGNORECASE)

_EDGE, _GAP = "(BEGIN|START|END)", r"[ \t_:-]*"
_SECRET = r"(SOL(N|[UT]\w*)|HIDDEN(\W?TESTS?)?|MARK\W?SCHEME)"
_WORDS = f"({_EDGE}{_GAP}(OF )?{_SECRET}|{_SECRET}{_GAP}{_EDGE}S?)"
# In capitals it counts anywhere. Otherwise it must be decorated, so that "End solutions with a
# test" is not taken for one. `# SOLUTION` at the end of a line of code is otter's.
_LOOKALIKES = [
    re.compile(rf"(?<![A-Za-z]){_WORDS}(?![a-z])|BEGIN ANSWER"),
    re.compile(r"^[ \t]*[^#\s].*#[ \t]*SOLUTION( NO PROMPT)?[ \t]*$", re.MULTILINE),
    re.compile(rf"(?im)(#|==|--|\*\*|^)[ \t]*{_WORDS}( \w+)?[ \t#=*>:_-]*$"),
]


def lookalike(text: str) -> str:
    """The first thing in `text` that is a marker or was meant for one, or ""."""
    text = unicodedata.normalize("NFKC", text).replace("\r", "\n")
    if not re.search("(?i)sol|hidden|scheme|answer", text):
        return ""
    found = next(filter(None, (pattern.search(text) for pattern in _LOOKALIKES)), None)
    return found[0].strip()[-60:] if found else ""


def is_marked(cell: Cell) -> bool:
    """Whether a cell's markers or its metadata say that it holds a solution."""
    has_marker = any(map(MARKER.match, cell.source.split("\n"))) or bool(lookalike(cell.source))
    return has_marker or (cell.is_solution and bool(cell.source.strip()))
