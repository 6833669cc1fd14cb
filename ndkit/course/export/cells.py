"""A notebook's cells as HTML. Formulas become MathML, which browsers draw with no script."""

import base64
import posixpath
from collections.abc import Collection
from html import escape
from typing import Any
from urllib.parse import urlsplit

from latex2mathml.converter import convert
from nbconvert.filters.ansi import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ndkit.formats.data_uri import data_uri

CODE_CSS = HtmlFormatter().get_style_defs(".highlight")
WIDGET = "application/vnd.jupyter.widget-view+json"


class _Prose(IPythonRenderer):
    def __init__(self, address: str, addresses: Collection[str], attachments: Any) -> None:
        super().__init__(escape=False, anchor_link_text="#", attachments=attachments)
        self.folder, self.addresses = posixpath.dirname(address), addresses

    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def inline_math(self, body: str) -> str:
        return convert(body)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """A link to a notebook leads to its page, or is plain text if the site lacks that page."""
        parts = urlsplit(url)
        if parts.scheme or not parts.path:
            return super().link(text, url, title)
        page = parts.path.removesuffix(".ipynb") + ".html"
        if posixpath.normpath(posixpath.join(self.folder, page)) not in self.addresses:
            return text
        return super().link(text, parts._replace(path=page).geturl(), title)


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
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            prose = _Prose(address, addresses, cell.get("attachments"))
            parts.append(MarkdownWithMath(prose).render(cell.source))
        elif cell.cell_type == "code" and cell.source.strip():
            parts.append(highlight(cell.source, PythonLexer(), HtmlFormatter()))
            if outputs := "".join(map(_output, cell.outputs)):
                parts.append(f'<div class="output">{outputs}</div>')
    return "\n".join(parts)
