"""The lessons and exercises that ship with ndkit, and a student's own copy of them."""

import itertools
import re
import shutil
from pathlib import Path

from ndkit.errors import MXNetError
from ndkit.formats.atomic import replacing

_COPY = re.compile(r"(-fresh(-\d+)?|-Copy\d+| (- )?copy( \d+)?| ?\((\d+|copy)\))+$", re.IGNORECASE)


def bundled() -> Path:
    """The folder of lessons: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return (
        package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    )


def _numbered(course: Path) -> list[Path]:
    return sorted(course.glob("[0-9][0-9]-*.ipynb"))


def copies(course: Path) -> list[Path]:
    """Second copies of lessons, as `lab --fresh`, Jupyter and file managers name them."""
    originals = {path: path.with_stem(_COPY.sub("", path.stem)) for path in _numbered(course)}
    return [path for path, original in originals.items() if path != original and original.exists()]


def lessons(course: Path) -> list[Path]:
    """The lessons in a course folder, in order."""
    return sorted(set(_numbered(course)) - set(copies(course)))


def exercises(course: Path) -> list[Path]:
    """The exercises' notebooks in a course folder."""
    return sorted(
        path for path in course.glob("exercises/*/*.ipynb") if path.stem == path.parent.name
    )


def find(course: Path, name: str) -> Path:
    """The lesson with this number or file name, or the notebook of the exercise with this name."""
    wanted = Path(name).name.casefold().removesuffix(".ipynb")
    found = [p for p in _numbered(course) + exercises(course) if p.stem.casefold() == wanted]
    found = found or [p for p in lessons(course) if p.stem.startswith(f"{wanted.zfill(2)}-")]
    if len(found) == 1:
        return found[0]
    if found:
        names = " or ".join(path.name for path in found)
        raise MXNetError(f"{name!r} could be {names}. Give the whole name.")
    known = [str(int(p.name[:2])) for p in lessons(course)] + [p.stem for p in exercises(course)]
    raise MXNetError(
        f"There is no lesson or exercise called {name!r}. Give one of: {', '.join(known)}."
    )


def _copy_missing(source: Path, target: Path) -> int:
    """Copy a file or a folder's files, leaving out hidden ones and any that `target` has."""
    if source.is_dir():
        names = [p.name for p in source.iterdir() if not p.name.startswith((".", "__"))]
        return sum(_copy_missing(source / name, target / name) for name in names)
    if target.exists() or target.is_symlink():
        return 0
    with replacing(target) as temporary:
        shutil.copyfile(source, temporary)
    return 1


def copy_course(folder: Path) -> int:
    """Add what `folder` lacks of the course, and say how many files. Nothing is ever replaced."""
    return _copy_missing(bundled(), folder)


def copy_fresh(name: str, folder: Path) -> Path:
    """Put an untouched copy of one lesson or exercise beside the student's, and return its path."""
    notebook = find(bundled(), name)
    source = notebook if notebook.parent == bundled() else notebook.parent  # with its checks
    own = folder / source.relative_to(bundled())
    names = (f"{own.stem}-fresh{'' if n == 1 else f'-{n}'}" for n in itertools.count(1))
    target = next(path for path in map(own.with_stem, names) if not path.exists())
    _copy_missing(source, target)
    return target if target.is_file() else target / notebook.name
