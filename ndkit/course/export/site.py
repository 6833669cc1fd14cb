"""Adding lessons to a site. It changes all at once or not at all, and only in its own files."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ndkit.course import lessons
from ndkit.course.export import pages, running
from ndkit.course.export.cells import Body
from ndkit.errors import MXNetError
from ndkit.formats.atomic import Drafts
from ndkit.formats.stopping import Stopping
from ndkit.grader import markers, notebook


def export(course: Path, out: Path, only: Sequence[str], say: Callable[[str], None]) -> None:
    """With `only`, the site keeps its other lessons. Without, it has just those of `course`."""
    taught = {_address(path, course): path for path in chosen(course, only, say)}
    # Exercises come from the package, so that answers in a course folder are never published.
    practice = {_address(p, lessons.bundled()): p for p in lessons.exercises(lessons.bundled())}
    for path in taught.values():
        refuse_solutions(path)
    _earlier_bodies(out, {*taught, *practice})  # a refusal should not wait for the lessons to run

    bodies, files = {}, dict[str, Path]()
    for address, path in (taught | practice).items():
        if address in taught:
            say(f"Running {path.name}")
        body = Body(path, address, say)
        bodies[address] = body.html((running.execute if address in taught else running.read)(path))
        files |= body.files

    earlier = _earlier_bodies(out, bodies)
    bodies = earlier | bodies if only else bodies
    _write(out, bodies, files)
    for address in sorted(set(earlier) - set(bodies)):
        _remove(out, address)
        say(f"Removed {address}, which is no longer in the course.")
    for address in _files_in(earlier) - _files_in(bodies):
        if _is_own_file(out, address):
            _remove(out, address)


def _address(path: Path, course: Path) -> str:
    return path.relative_to(course).with_suffix(".html").as_posix()


def chosen(course: Path, only: Sequence[str], say: Callable[[str], None]) -> list[Path]:
    """The lessons that `only` names, or else all."""
    if not lessons.lessons(course):
        raise MXNetError(f"Found no lessons, such as 00-welcome.ipynb, to export from {course}.")
    if not only:
        for path in lessons.copies(course):
            say(f"Note: {path.name} is a second copy, and is left out. Rename it to publish it.")
        return lessons.lessons(course)
    named = sorted({lessons.find(course, name) for name in only})
    if exercise := next((path for path in named if path.parent != course), None):
        raise MXNetError(f"{exercise.stem} is an exercise. Give a lesson's number.")
    return named


def refuse_solutions(path: Path) -> None:
    for index, cell in enumerate(notebook.read(path)):
        if markers.is_marked(cell):
            raise MXNetError(
                f"{running.place(path, index, cell.source)}: it is marked as a solution, which "
                "would be published. Remove the solution, or its marks if students may see it."
            )


def _earlier_bodies(out: Path, wanted: Collection[str]) -> dict[str, str]:
    """The pages that `out` has. Refuses if a file in the way is not as an export wrote it."""
    there = [*out.glob("*.html"), *out.glob("exercises/*/*.html")]
    found = {path.relative_to(out).as_posix() for path in there}
    pages.read_body(out, pages.INDEX, is_needed=True)
    addresses = sorted({*filter(pages.ADDRESS.fullmatch, found), *wanted})
    bodies = {address: pages.read_body(out, address, address in wanted) for address in addresses}
    return {address: body for address, body in bodies.items() if body is not None}


def _files_in(bodies: Mapping[str, str]) -> set[str]:
    return {address for body in bodies.values() for address in pages.files_in(body)}


def _is_own_file(out: Path, address: str) -> bool:
    return (out / address).is_file() and pages.file_address(out / address) == address


def _write(out: Path, bodies: Mapping[str, str], files: Mapping[str, Path]) -> None:
    new = {address: path for address, path in files.items() if not _is_own_file(out, address)}
    if other := next((address for address in new if os.path.lexists(out / address)), None):
        raise pages.in_the_way(out / other)
    try:
        with Stopping() as stopping, Drafts() as drafts:
            for address, path in new.items():
                shutil.copyfile(path, drafts.add(out / address))
            for address, text in pages.render(bodies):
                drafts.add(out / address).write_bytes(text.encode())
            stopping.check()
            drafts.keep()
    except OSError as error:
        raise MXNetError(
            f"{out} could not be written ({error.strerror}), and is as it was. Make room, or "
            "export into another folder."
        ) from error


def _remove(out: Path, address: str) -> None:
    (out / address).unlink()
    with suppress(OSError):  # a folder that holds something else stays
        for folder in Path(address).parents[:-1]:
            (out / folder).rmdir()
