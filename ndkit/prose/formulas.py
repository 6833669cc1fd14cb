"""TeX as MathML, which browsers draw by themselves."""

import html
import re
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import Converter

# Chromium draws MathML Core, which leaves these attributes to style sheets.
CSS = """
math[display="block"] { margin: 1em 0; padding: .2em 0; overflow-x: auto; overflow-y: hidden; }
mtd[columnalign="left"] { text-align: -webkit-left; }
mtd[columnalign="right"] { text-align: -webkit-right; }
mtable[columnspacing] mtd[columnalign="left"] { padding-left: 0; }
mtable[columnspacing] mtd[columnalign="right"] { padding-right: 0; }
[mathvariant*="bold"] { font-weight: bold; }
mtext[mathvariant*="italic"] { font-style: italic; }
menclose[notation="box"] { border: 1px solid; padding: .2em; }
menclose[notation*="strike"] { text-decoration: line-through; }
code.formula { white-space: pre-wrap; outline: 1px dotted #d33; }
"""

# Of these the converter knows only the last, and JupyterLab numbers none of them.
_ALIGNED = re.compile(
    r"\\(begin|end)\s*\{(?:(?:alignat|alignedat)\*?\}(?:\{\d+\})?"
    r"|(?:aligned|split|eqnarray|flalign|align)\*?\}(?:\[[tcb]\])?)"
)
_CENTRED = re.compile(r"\\(begin|end)\s*\{(?:gather|gathered|multline)\*?\}")
_UNSEEN = re.compile(
    r"\\(?:begin|end)\s*\{(?:equation\*?|displaymath)\}|\\label\{[^{}]*\}|\\no(?:number|tag)\b"
)
_TAG = re.compile(r"\\tag(\*?)\s*\{([^{}]*)\}")
_ROW_END = re.compile(r"\\\\|\\(begin|end)\s*\{[a-zA-Z]+\*?\}|\Z")
_DEFINES = re.compile(r"\\(def|newcommand|newenvironment)")
_PARTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3, "munderover": 3}


class Formulas:
    """The formulas of one page, which share any macros that they define. With `macros` off, one
    that defines a macro is shown as it was typed: expanding it could take any time and memory."""

    def __init__(self, macros: bool) -> None:
        self._macros, self._converter = macros, Converter()

    def as_html(self, tex: str, is_block: bool) -> str | None:
        """None if the formula cannot be drawn."""
        bare = re.sub(r"\\.", "", tex)
        if bare.count("{") != bare.count("}") or (_DEFINES.search(tex) and not self._macros):
            return None
        self._converter.display = "block" if is_block else "inline"
        try:
            math = self._converter.convert_to_element(_simplified(tex))
        except Exception:  # it has a dozen exceptions of its own, and raises built-in ones too
            return None
        if any(len(part) != _PARTS.get(part.tag, len(part)) for part in math.iter()):
            return None
        for part in math.iter():
            _mend(part)
        if is_block and [part.tag for part in math[0]] == ["mtable"]:  # rows of equations
            math[0][0].set("displaystyle", "true")
        return tostring(math, encoding="unicode", short_empty_elements=False)


def _simplified(tex: str) -> str:
    """The same formula, in the part of TeX that the converter draws rightly."""
    tex = _CENTRED.sub(r"\\\1{matrix}", _ALIGNED.sub(r"\\\1{align*}", _UNSEEN.sub("", tex)))
    tex = re.sub(r"\\\\\[-?[\d.]+ ?[a-z]{2}\]", r"\\\\", tex)
    tex = tex.replace(r"\renewcommand", r"\newcommand")
    tex = re.sub(r"\\text\s*\{([^{}]*)\}", _text, tex)
    while tag := _TAG.search(tex):
        tex = tex[: tag.start()] + tex[tag.end() :]
        end = _row_end(tex, tag.start())
        label = tag[2] if tag[1] else f"({tag[2]})"
        column = "&" if end < len(tex) else ""
        tex = rf"{tex[:end]} {column} \qquad \text{{{label}}} {tex[end:]}"
    has_rows = r"\\" in tex and not re.search(r"\\(begin|substack|newcommand)", tex)
    return rf"\begin{{matrix}}{tex}\end{{matrix}}" if has_rows else tex


def _text(found: re.Match[str]) -> str:
    """A formula inside \\text is taken out of it."""
    parts = re.split(r"(?<!\\)\$", found[1])
    return "{" + "".join(p if n % 2 else rf"\text{{{p}}}" for n, p in enumerate(parts)) + "}"


def _row_end(tex: str, start: int) -> int:
    """Where the equation ends that holds `start`. The rows of a matrix in it do not count."""
    depth = 0
    for found in _ROW_END.finditer(tex, start):
        if depth == 0 and found[1] != "begin":
            return found.start()
        depth += {"begin": 1, "end": -1}.get(found[1], 0)
    return len(tex)


def _mend(part: Element) -> None:
    """The converter's text mixes plain characters with references such as &#x3B1;."""
    if part.text:
        part.text = re.sub(r"&#x[0-9A-Fa-f]+;", lambda found: html.unescape(found[0]), part.text)
        part.text = re.sub(r"\\([%&#_$])", r"\1", part.text)
    if part.tag == "mi" and re.fullmatch("[a-z]{2,}", part.text or ""):  # such as sin
        part.tag = "mo"
        part.attrib.update(lspace="0.167em", rspace="0.167em")
    if part.tag == "mtable" and part.find("mtr/mtd[@columnalign='right']") is not None:
        part.set("displaystyle", "true")
