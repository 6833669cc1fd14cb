"""Notebooks that stand alone, as Colab opens them: with no ndkit, and no folder round them.

The first cell installs ndkit and unpacks the files. Pictures are put into the text itself, as Colab
shows no attachments. Grading undoes both, so that such a notebook is marked as any other is.
"""

import base64
import io
import mimetypes
import re
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ndkit.errors import MXNetError
from ndkit.formats.data_uri import data_uri
from ndkit.grader.notebook import SETUP_BEGINS, SETUP_ENDS, Cell
from ndkit.prose import addresses
from ndkit.prose.markdown import attached

Files = Mapping[str, Path]

MAX_BYTES = 10 * 10**6  # of files, once zipped
_SOURCE = re.compile(r"(ndkit(\[[\w, ]+\])? *@ *)?((git\+)?(https?|ssh|file)://|/)[^\n]+")

# It uses nothing of ndkit's, so it works with whichever version the source gives.
_SETUP = """\
{begins}
def set_up(source, files):
    import base64, importlib.metadata, io, pathlib, subprocess, sys, zipfile

    if not any(importlib.metadata.distributions(name="ndkit")):
        print("Installing ndkit. This takes about a minute.")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", source]
        done = subprocess.run(pip, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise RuntimeError("ndkit could not be installed:\\n" + done.stderr)
        importlib.invalidate_caches()
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(files))) as packed:
        for path in map(pathlib.Path, packed.namelist()):
            if not path.exists():
                packed.extract(path.as_posix())
            elif path.read_bytes() != packed.read(path.as_posix()):
                raise FileExistsError(f"{{path}} is not this notebook's. Rename or delete it.")
    print("Ready.")


set_up({source!r}, {files!r})
del set_up
{ends}"""


def check_source(source: str) -> None:
    """Refuse what a student's Colab could not install, or would fetch from a stranger."""
    if not _SOURCE.fullmatch(source):
        raise MXNetError(
            f"Colab cannot install from {source!r}. Give the URL of your copy of ndkit: of its "
            "wheel or zip, or git+https://... of its repository. A bare name would fetch whatever "
            "package has that name."
        )


def cells(
    given: list[Cell], pictures: Files, files: Mapping[str, str | Path], source: str
) -> list[Cell]:
    """The notebook with `files`, texts or paths, inside it. Its text may show any of `pictures`."""
    check_source(source)
    packed = base64.b64encode(_zipped(files)).decode()
    code = _SETUP.format(begins=SETUP_BEGINS, ends=SETUP_ENDS, source=source, files=packed)
    return [Cell("code", code, "set-up"), *(_with_pictures(cell, pictures) for cell in given)]


def as_given(handed_in: list[Cell], given: list[Cell], pictures: Files) -> list[Cell]:
    """A student's cells, with the teacher's pictures under their own names again."""
    shown = [
        (cell.source[start:end], content)
        for cell in given
        for start, end, content in _shown(cell, pictures)
    ]

    def restored(cell: Cell) -> Cell:
        for address, content in shown:
            if content in cell.source:
                cell = replace(cell, source=cell.source.replace(content, address))
        return cell

    return [restored(cell) for cell in handed_in]


def _zipped(files: Mapping[str, str | Path]) -> bytes:
    """With no dates in it, so that the same files give the same notebook."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            data = content.read_bytes() if isinstance(content, Path) else content.encode()
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
            if packed.tell() > MAX_BYTES:
                raise MXNetError(
                    f"With {name}, the notebook's files are over {MAX_BYTES // 10**6} MB, the "
                    "limit for Colab. Make them smaller, or have a cell download them."
                )
    return packed.getvalue()


def _with_pictures(cell: Cell, pictures: Files) -> Cell:
    if cell.kind != "markdown":
        return cell
    source = cell.source
    for start, end, content in reversed(_shown(cell, pictures)):
        source = source[:start] + content + source[end:]
    if left := sorted(addresses.files(source)[1] & pictures.keys()):
        raise MXNetError(
            f"The picture {left[0]} cannot be put into a notebook for Colab. Give it a picture's "
            f"suffix, and show it as ![words](<{left[0]}>)."
        )
    return replace(cell, source=source, attachments=None)


def _shown(cell: Cell, pictures: Files) -> list[tuple[int, int, str]]:
    """For each pasted picture, or one of `pictures`: its address's span, and its content as one."""
    shown = []
    for start, end in addresses.picture_spans(cell.source) if cell.kind == "markdown" else ():
        address = addresses.as_meant(cell.source[start:end])
        name = addresses.file_name(address)
        kind = mimetypes.guess_type(name)[0] or ""
        if pasted := attached(cell.attachments, address.removeprefix("attachment:")):
            shown.append((start, end, pasted))
        elif kind.startswith("image/") and name in pictures:
            shown.append((start, end, data_uri(pictures[name].read_bytes(), kind)))
    return shown
