"""Finding who handed in what, in a folder or in a download from Canvas or Moodle."""

import os
import re
import shutil
import unicodedata
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from ndkit.errors import FormatError, MXNetError
from ndkit.grader.judge.answer_key import SUFFIX

CLASS_LIMITS = (50_000, 8 * 2**30)  # files, and bytes once unpacked
STUDENT_LIMITS = (2_000, 500 * 2**20)

_MOODLE = re.compile(r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_\d+_(?P<file>.+)")
_CANVAS = re.compile(
    r"(?P<name>.*?)_(?P<late>LATE_)?(?P<id>[1-9]\d*)_([1-9]\d*_|(?=(text|link)\.html$))(?P<file>.+)"
)
_JUNK = re.compile(r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini")
_TEACHERS = re.compile(r".*\.(csv|tsv|xlsx?)|readme.*", re.IGNORECASE)

Files = dict[str, Path]  # by name, with forward slashes


@dataclass
class Submission:
    name: str
    id: str = ""  # in Canvas or Moodle
    late: bool = False
    files: Files = field(default_factory=dict)
    student: str = ""  # the name, with the id if another student has the same one


def is_notebook(name: str) -> bool:
    """Browsers sometimes add a suffix of their own."""
    return name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def find(source: Path, scratch: Path, exclude: Path) -> list[Submission]:
    """Everyone's files, sorted by student. A zip is unpacked into `scratch`."""
    if source.is_dir():
        files = list_folder(source, exclude)
    elif is_notebook(source.name):
        files = {source.name: source}
    else:
        files = _without_wrapper(unpack(source, scratch, CLASS_LIMITS))
    found = _group(files, [_MOODLE, _ANONYMOUS, _CANVAS])
    notebooks = [sum(map(is_notebook, one.files)) for one in found]
    if max(notebooks, default=0) > max(2, sum(notebooks) / 2):
        found = _group(files, [_MOODLE])  # names such as hw_2030_1_someone only look like Canvas's
    if not any(is_notebook(name) or name.lower().endswith(".zip") for name in files):
        raise MXNetError(
            f"There are no notebooks in {source}. Give a folder of notebooks or of students' "
            "folders, or the zip that Canvas or Moodle downloads."
        )
    counts = Counter(one.name for one in found)
    for one in found:
        is_unique = one.name and counts[one.name] == 1
        one.student = one.name if is_unique or not one.id else f"{one.name} ({one.id})".strip()
    return sorted(found, key=lambda one: (one.student.casefold(), one.student))


def list_folder(root: Path, exclude: Path | None = None) -> Files:
    """An empty student's folder is listed too, under a name that ends in a slash."""
    files = {}
    for top in sorted(root.iterdir()):
        if _JUNK.fullmatch(top.name) or (exclude and top.resolve() == exclude.resolve()):
            continue
        files[_clean(top.name) + "/" * top.is_dir()] = top
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(name for name in folders if not _JUNK.fullmatch(name))
            for path in sorted(Path(folder, name) for name in names):
                # A link could lead a worker to the solutions, or to someone else's work.
                is_inside = path.resolve().is_relative_to(top.resolve())
                if path.is_file() and is_inside and not _JUNK.fullmatch(path.name):
                    files[_clean(path.relative_to(root).as_posix())] = path
    return files


def _clean(name: str) -> str:
    """A relative name that cannot lead out of a folder, on any system."""
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    parts = re.split(r"[/\\]", re.sub(r"^[A-Za-z]:(?=[/\\])", "", name).replace(":", "_"))
    return "/".join(part for part in parts if part.strip(". "))


def unpack(archive: Path, scratch: Path, limits: tuple[int, int]) -> Files:
    """The zip's files. They are written under numbers, so that their names cannot do harm. A
    damaged one is left empty, and does not stop the others."""
    folder, files = Path(mkdtemp(dir=scratch)), {}
    with _open_zip(archive) as source:
        members = source.infolist()
        size = sum(member.file_size for member in members)
        if len(members) > limits[0] or size > limits[1]:
            raise FormatError(
                f"The zip holds {len(members):,} files of {size / 2**20:,.0f} MB in all, over the "
                f"limit of {limits[0]:,} files or {limits[1] // 2**20:,} MB."
            )
        for number, member in enumerate(members):
            name = _clean(member.filename)
            if not name or any(map(_JUNK.fullmatch, name.split("/"))):
                continue
            if member.is_dir():
                files[name + "/"] = folder
                continue
            while name in files:
                name = re.sub(r"(\.\w+)?$", r" again\1", name, count=1)
            files[name] = target = folder / str(number)
            try:
                with source.open(member) as packed, target.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
                target.write_bytes(b"")
    return files


def _open_zip(archive: Path) -> zipfile.ZipFile:
    try:
        try:  # many programs write UTF-8 names without saying so
            return zipfile.ZipFile(archive, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            return zipfile.ZipFile(archive)
    except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError):
        raise FormatError("That is not a whole zip file. Download it again.") from None


def _without_wrapper(files: Files) -> Files:
    """Drop the one folder that zipping a class's folder puts round everything."""
    tops = {name.partition("/")[0] for name in files}
    inner = {name.partition("/")[2]: path for name, path in files.items()}
    students = {name.partition("/")[0] for name in inner if is_notebook(name)}
    if len(tops) == 1 and len(students) > 1 and not _MOODLE.fullmatch(tops.pop()):
        return {name: path for name, path in inner.items() if name}
    return files


def _group(files: Files, patterns: list[re.Pattern[str]]) -> list[Submission]:
    found: dict[tuple[str, str], Submission] = {}
    for name, path in files.items():
        top, slash, inner = name.partition("/")
        usable = [_MOODLE] if slash else patterns
        match = next(filter(None, (pattern.fullmatch(top) for pattern in usable)), None)
        if match:
            who, inner = (match["name"], match["id"]), inner if slash else match["file"]
        elif slash:
            who = (top, "")
        elif (_TEACHERS.fullmatch(top) and not is_notebook(top)) or top.endswith(SUFFIX):
            continue
        else:
            who, inner = (re.sub(r"(?i)(\.ipynb)?\.\w+$", "", top), ""), top
        one = found.setdefault(who, Submission(*who))
        one.late |= bool(match and match.groupdict().get("late"))
        if inner and not inner.endswith("/"):
            one.files[top if inner in one.files else _clean(inner)] = path
    return list(found.values())
