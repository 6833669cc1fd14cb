"""Unpacking zips whose names and sizes cannot be trusted."""

import re
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from ndkit.errors import FormatError

JUNK = re.compile(r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini")

# By name, with forward slashes: each file, or why it was not read. A folder's name ends in a slash.
Entries = dict[str, Path | str]


class NamesError(FormatError):
    """File names are in an encoding that only the teacher can know."""

    def __init__(self, where: str, encoding: str) -> None:
        super().__init__(
            f"The file names in {where} are not {encoding}, and would be misread. Give the "
            "encoding of the computer that wrote them with --name-encoding: gbk for Chinese "
            "Windows, cp950 for traditional Chinese, cp932 for Japanese, cp949 for Korean, cp866 "
            "for Russian or cp850 for western Europe."
        )


def clean(name: str) -> str:
    """A relative name that cannot lead out of a folder, on any system."""
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    parts = re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", name).replace(":", "_"))
    return "/".join(part for part in parts if part.strip(". "))


def unpack(
    archive: Path, scratch: Path, limits: tuple[int, int], encodings: Sequence[str]
) -> Entries:
    """The zip's files. They are written under numbers, so that their names cannot do harm. Names
    that do not declare themselves UTF-8 are read in the first of `encodings` that fits them all."""
    folder = Path(mkdtemp(dir=scratch))
    entries: Entries = {}
    with _open(archive, encodings) as source:
        members = source.infolist()
        size = sum(member.file_size for member in members)
        if len(members) > limits[0] or size > limits[1]:
            raise FormatError(
                f"The zip holds {len(members):,} files of {size / 2**20:,.0f} MB in all, over the "
                f"limit of {limits[0]:,} files or {limits[1] // 2**20:,} MB."
            )
        for number, member in enumerate(members):
            name = clean(member.filename)
            if not name or any(map(JUNK.fullmatch, name.split("/"))):
                continue
            if member.is_dir():
                entries[name + "/"] = folder
                continue
            if name in entries:
                name = re.sub(r"(\.\w+)?$", rf" again {number}\1", name, count=1)
            entries[name] = target = folder / str(number)
            try:
                with source.open(member) as packed, target.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
                entries[name] = "is damaged or encrypted in the zip"
    return entries


def _open(archive: Path, encodings: Sequence[str]) -> zipfile.ZipFile:
    for encoding in encodings:
        try:
            return zipfile.ZipFile(archive, metadata_encoding=encoding)
        except UnicodeDecodeError:
            continue
        except (zipfile.BadZipFile, NotImplementedError):
            raise FormatError("That is not a whole zip file. Download it again.") from None
    raise NamesError("the zip", " or ".join(encodings))
