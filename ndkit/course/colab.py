"""The lessons and their exercises as notebooks that stand alone, for Colab."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ndkit.course import lessons
from ndkit.course.export import running, site
from ndkit.course.export.cells import Body
from ndkit.errors import MXNetError
from ndkit.grader import notebook, standalone
from ndkit.grader.authoring import handout
from ndkit.grader.notebook import Cell
from ndkit.prose import addresses


def export(
    course: Path, out: Path, only: Sequence[str], source: str, say: Callable[[str], None]
) -> int:
    """Write the lessons, and the bundled exercises that they link to. Returns how many in all."""
    standalone.check_source(source)
    # Exercises come from the package, so that answers in a course folder are never handed out.
    bundled = lessons.bundled()
    exercises = {path.relative_to(bundled).as_posix(): path for path in lessons.exercises(bundled)}
    texts = {}
    for path in site.chosen(course, only, say):
        site.refuse_solutions(path)
        body = Body(path, path.name, say)
        body.html(running.read(path))  # it refuses a link to a missing file, or to a solution
        pictures = {_relative(one, path.parent): one for one in body.files.values()}
        cells = notebook.read(path)
        prose = [cell.source for cell in cells if cell.kind == "markdown"]
        linked = {name for text in prose for name in addresses.files(text)[0]}
        files = {name: path.parent / name for name in sorted(linked) if _is_file(name)}
        texts[path.name] = _text([_unlinked(cell) for cell in cells], pictures, files, source)
        for name in sorted(linked & exercises.keys()):
            texts[name] = _exercise(exercises[name], source)
    for name in texts:
        handout.check_untouched(out / name, "export into another folder")
    handout.write_together(out, texts)
    return len(texts)


def _exercise(path: Path, source: str) -> str:
    beside = [*path.parent.glob("*.json"), *path.parent.glob("data/**/*")]
    files = {_relative(one, path.parent): one for one in sorted(beside) if one.is_file()}
    return _text(notebook.read(path), files, files, source)


def _relative(path: Path, folder: Path) -> str:
    return posixpath.normpath(path.relative_to(folder).as_posix())


def _text(
    cells: list[Cell], pictures: standalone.Files, files: standalone.Files, source: str
) -> str:
    named = [replace(cell, id=cell.id or f"cell-{n}") for n, cell in enumerate(cells, 1)]
    return handout.notebook_text(standalone.cells(named, pictures, files, source))


def _is_file(name: str) -> bool:
    if name.startswith("../") and not name.endswith(".ipynb"):
        raise MXNetError(f"{name} is outside the lessons' folder. Move it in, to go along.")
    return not name.endswith(".ipynb")


def _unlinked(cell: Cell) -> Cell:
    """Colab cannot follow a link to a file, so the file is named instead."""

    def named(words: str, name: str) -> str:
        return f"{words} (`{posixpath.basename(name) if name.endswith('.ipynb') else name}`)"

    if cell.kind != "markdown":
        return cell
    return replace(cell, source=addresses.without_links(cell.source, named))
