"""A notebook's cells as HTML. Formulas become MathML, which browsers draw with no script."""

import base64
import posixpath
from collections.abc import Collection
from html import escape
from urllib.parse import urlsplit

from nbconvert.filters.ansi import strip_ansi
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ndkit.formats.data_uri import data_uri
from ndkit.prose import formulas
from ndkit.prose.markdown import Markdown

CODE_CSS = HtmlFormatter().get_style_defs(".highlight") + formulas.CSS
CODE_CSS += '.anchor-link::after { content: "#"; }'
WIDGET = "application/vnd.jupyter.widget-view+json"


def _link(url: str, folder: str, addresses: Collection[str]) -> str | None:
    """A link to a notebook leads to its page, or is plain text if the site lacks that page."""
    parts = urlsplit(url)
    if parts.scheme or not parts.path:
        return url
    page = parts.path.removesuffix(".ipynb") + ".html"
    is_there = posixpath.normpath(posixpath.join(folder, page)) in addresses
    return parts._replace(path=page).geturl() if is_there else None


def _output(output: NotebookNode) -> str:
    data = output.get("data", {})
    pictures = [kind for kind in data if kind.startswith("image/")]
    if pictures:
        kind, content = pictures[0], data[pictures[0]]
        is_text = kind == "image/svg+xml"  # a notebook stores every other kind in base64
        source = data_uri(content.encode() if is_text else base64.b64decode(content), kind)
        label = escape(data.get("text/plain", "picture"))
        picture = f'<img alt="{label}" src="{source}">'
        if WIDGET not in data:
            return picture
        caption = "A still picture of the explorer. It is live in JupyterLab."
        return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"
    if "text/html" in data:
        return data["text/html"]
    text = "" if WIDGET in data else output.get("text") or data.get("text/plain", "")
    return f"<pre>{escape(strip_ansi(text))}</pre>" if text.strip() else ""


def as_html(notebook: NotebookNode, address: str, addresses: Collection[str]) -> str:
    """The body of the page at `address`, in a site that has pages at `addresses`."""
    prose = Markdown(link=lambda url: _link(url, posixpath.dirname(address), addresses))
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(prose.as_html(cell.source, cell.get("attachments")))
        elif cell.cell_type == "code" and cell.source.strip():
            parts.append(highlight(cell.source, PythonLexer(), HtmlFormatter()))
            if outputs := "".join(map(_output, cell.outputs)):
                parts.append(f'<div class="output">{outputs}</div>')
    return "\n".join(parts)
