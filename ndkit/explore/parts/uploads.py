"""Uploaded pictures, kept as private files while Python runs so that copied code can read them."""

import functools
import os
import re
import tempfile
from pathlib import Path

MAX_UPLOAD_BYTES = 100_000_000


def keep(data: bytes, name: str) -> str:
    """The path of a new file that holds `data`. It ends with as much of `name` as is safe."""
    safe = re.sub(r"[^\w.-]", "_", name)[-50:].rstrip(".")
    handle, path = tempfile.mkstemp(f"-{safe}", "", _folder().name)
    with os.fdopen(handle, "wb") as file:
        file.write(data)
    return Path(path).as_posix()


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="ndkit-uploads-", ignore_cleanup_errors=True)
