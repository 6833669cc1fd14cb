"""A file's content as an address, which lets a page carry its own pictures."""

import base64


def data_uri(content: bytes, media_type: str) -> str:
    """The `src` of an HTML image.

    >>> data_uri(b"<svg/>", "image/svg+xml")
    'data:image/svg+xml;base64,PHN2Zy8+'
    """
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
