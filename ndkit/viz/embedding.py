"""SVG in a notebook's output, which must also read well when that notebook is opened elsewhere."""

from ndkit.formats.data_uri import data_uri

_STYLE = (
    "<style>.nd-drawing:has(svg) > div { display: block !important; }"
    ".nd-drawing:has(svg) > img { display: none; }</style>"
)


def embedded(svg: str) -> str:
    """HTML with the SVG itself, which follows the theme, and a copy of it as a picture.

    In a notebook that it does not trust, Jupyter takes out styles and SVG's tags but leaves their
    words in a heap. The heap then stays hidden, and the picture shows.
    """
    source = data_uri(svg.encode(), "image/svg+xml")
    return (
        f'<div class="nd-drawing">{_STYLE}<div style="display:none">{svg}</div>'
        f'<img src="{source}" alt="A diagram" style="background-color:white"></div>'
    )
