import csv
import html
import shutil
import sys
import zipfile
from dataclasses import replace

import pytest

from ndkit.grader.authoring.release import notebook_text
from ndkit.grader.blanking import PLACEHOLDER
from ndkit.grader.classroom import automatic_marks, digests
from ndkit.grader.sandbox import trial

CODE = {
    "right": "return image[:, ::-1]",
    "also right": "return image[..., ::-1]",
    "wrong": "return image[::-1]",
    "needs a package": "import absent",
    "needs a helper": "import mine; return mine.flip(image)",
}


class Course:
    """A teacher's folder: a copy of the exercise `flips`, and the marks for it."""

    def __init__(self, root, flips, ndkit):
        self.root, self.out, self.master = root, root / "out", root / "flips"
        self._blank, self._ndkit = flips.blank.cells, ndkit
        shutil.copytree(flips.folder, self.master)

    def work(self, code="right", answer=""):
        """The text of a student's notebook."""
        cells = list(self._blank)
        if code != "blank":
            cells[3] = replace(cells[3], source=f"def mirror(image):\n    {CODE[code]}")
        source = cells[6].source.replace(PLACEHOLDER, answer or PLACEHOLDER)
        return notebook_text([*cells[:6], replace(cells[6], source=source)])

    def grade(self, files, *options, to="class.zip", book=None, status=0):
        """Make the zip or folder `to` hold `files`, unless they are None, and grade it."""
        source = self.root / to
        if files is not None and to.endswith(".zip"):
            with zipfile.ZipFile(source, "w") as archive:
                for name, text in files.items():
                    archive.writestr(name, text)
        elif files is not None:
            shutil.rmtree(source, ignore_errors=True)
            for name, text in files.items():
                (source / name).parent.mkdir(parents=True, exist_ok=True)
                (source / name).write_text(text, encoding="utf-8")
        if book is not None:
            (self.root / "book.csv").write_bytes(book if isinstance(book, bytes) else book.encode())
            options += ("--gradebook", self.root / "book.csv")
        return self._ndkit("grade", self.master, source, "--out", self.out, *options, status=status)

    def rows(self, name="marks.csv"):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def grades(self):
        return self.rows("grades.csv")

    def finals(self):
        return {name: row["final mark"] for name, row in self.grades().items()}

    def type(self, cells):
        """Type into marks.csv: {student: {column: text}}."""
        rows = self.rows()
        for student, typed in cells.items():
            rows.setdefault(student, {"student": student}).update(typed)
        titles = list(dict.fromkeys(title for row in rows.values() for title in row))
        with (self.out / "marks.csv").open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, titles)
            writer.writeheader()
            writer.writerows(rows.values())

    def edit(self, name, old, new):
        text = (self.master / name).read_text(encoding="utf-8")
        assert old in text
        (self.master / name).write_text(text.replace(old, new), encoding="utf-8")

    def page(self, name):
        return html.unescape((self.out / name).read_text(encoding="utf-8"))

    def snapshot(self):
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture(scope="session")
def markings():
    return {}


@pytest.fixture
def course(tmp_path, flips, ndkit, markings, request, monkeypatch):
    """To save time, the same code is run against the same keys only once in all these tests,
    and so is the confinement's trial."""
    mark_cells = automatic_marks.mark_cells
    confinement = "process" if sys.platform == "win32" else request.getfixturevalue("confinement")

    def remembered(exercise, cells, limits, files, fresh_cases):
        code = [cell.source for cell in cells if cell.kind == "code"]
        key = digests.of(
            code, {name: path.read_bytes() for name, path in files.items()}, repr(exercise.keys)
        )
        if key not in markings:
            markings[key] = mark_cells(exercise, cells, limits, files, fresh_cases)
        return replace(markings[key], flags=list(markings[key].flags))

    monkeypatch.setattr(automatic_marks, "mark_cells", remembered)
    monkeypatch.setattr(
        trial, "confined", lambda limits, *_: replace(limits, isolation=confinement)
    )
    return Course(tmp_path, flips, ndkit)
