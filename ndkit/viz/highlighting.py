"""Python source as highlighted HTML, in the colours of the notebook's own editor."""

import inspect
import textwrap
from html import escape
from typing import Any

from IPython.display import display
from pygments.lexers.python import PythonLexer
from pygments.token import Token

from ndkit.errors import MXNetError

_STYLE = "margin:0;font-size:13px;line-height:1.4;white-space:pre;overflow-x:auto"

# Jupyter's name for each colour, and what to use outside Jupyter.
_COLOURS = {
    Token.Keyword: ("keyword", "#008000"),
    Token.Operator.Word: ("keyword", "#008000"),
    Token.Name.Builtin: ("builtin", "#008000"),
    Token.Name.Function: ("def", "#0000ff"),
    Token.Name.Class: ("def", "#0000ff"),
    Token.String: ("string", "#ba2121"),
    Token.Number: ("number", "#008800"),
    Token.Comment: ("comment", "#408080"),
}


def source(thing: Any) -> None:
    """Display the source code of a function, class or module."""
    try:
        code = textwrap.dedent(inspect.getsource(thing))
    except (TypeError, OSError) as error:
        raise MXNetError(
            f"There is no Python source for this {type(thing).__name__}. Give the function itself, "
            "with no brackets after it, as in viz.source(nd.tanh)."
        ) from error
    html = f'<pre style="{_STYLE}">{highlight(code)}</pre>'
    display({"text/html": html, "text/plain": code}, raw=True)


def highlight(code: str) -> str:
    """HTML for the inside of a <pre> element."""
    return "".join(_span(kind, text) for kind, text in PythonLexer().get_tokens(code))


def _span(kind: Any, text: str) -> str:
    for family, (name, fallback) in _COLOURS.items():
        if kind in family:
            colour = f"var(--jp-mirror-editor-{name}-color,{fallback})"
            return f'<span style="color:{colour}">{escape(text)}</span>'
    return escape(text)
