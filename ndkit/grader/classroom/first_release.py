"""Taking over a marks folder of version 1.

It has no class list, and does not say which work a mark was given for. But grades.csv names the
class, each feedback page tells what was last shown, and .graded keeps a record of all the work that
was ever graded, named by a digest of its files. So a mark is taken to be for the work last shown,
unless a record is left over that may be that student's earlier work.
"""

import hashlib
import html
import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ndkit.errors import FormatError
from ndkit.grader.classroom import digests, spreadsheet, stamps, writings
from ndkit.grader.classroom.records import Answer, Record, Writing
from ndkit.grader.classroom.roster import Roster, Student, check_exercise
from ndkit.grader.classroom.submissions import Files
from ndkit.grader.classroom.teacher_marks import Marks
from ndkit.grader.exercise import Exercise
from ndkit.grader.notebook import Cell

WORK = "first release"  # in place of a digest, until the student's files are seen again
_POLICY = "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\""
_FRONT = ["student", "status", "score", "max score"]


class Look(NamedTuple):
    """As much of a record as can be read from the page that showed it."""

    notebook: str
    reason: str
    states: tuple[str, ...]
    written: tuple[str, ...]

    def is_of(self, label: str) -> bool:
        """Whether it is of a file that is named after this student."""
        return (self.notebook or self.reason.removeprefix("Handed in: ")).startswith(f"{label}.")


def own_files(out: Path) -> list[str]:
    """The files in a folder that an earlier run wrote, known by their look."""
    names = [path.relative_to(out).as_posix() for path in _pages(out)]
    if report := _page(out / "report.html", ": class report<"):
        names += ["report.html"] + ["gradebook.csv"] * ("<div>gradebook.csv" in report)
    names += ["grades.csv", "marks.csv"] if _grades(out) else []
    return [name for name in names if (out / name).is_file()]


def _pages(out: Path) -> list[Path]:
    return [path for path in sorted(out.glob("feedback/*.html")) if _page(path, ": feedback for ")]


def _page(path: Path, title: str) -> str:
    text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
    return text if _POLICY in text[:1000] and title in text[:2000] else ""


def _grades(out: Path) -> spreadsheet.Table | None:
    def is_header(row: list[str], _: list[str]) -> bool:
        return row[:4] == _FRONT and {"reason", "id", "late", "feedback"} <= set(row)

    try:
        return spreadsheet.read(out / "grades.csv", is_header, "ndkit's")
    except (FormatError, OSError):
        return None


def adopt(
    out: Path, saved: Path, exercise: Exercise, marks: Marks
) -> tuple[Roster, dict[str, Record]]:
    """The class in `out`, and records by name, to stand until its files are graded again."""
    table = _grades(out)
    if table is None:
        return Roster(), {}
    report = _page(out / "report.html", ": class report<")
    questions = table.header[4 : table.column("reason")]
    name = _find(r"<h1>Class report: (.*)</h1>", report) or exercise.name
    check_exercise(exercise, name, questions, out)
    looks, points = {}, dict[str, str]()
    for path in _pages(out):
        page = _page(path, "")
        looks[_find("<h1>(.*)</h1>", page)] = _look_of_page(page)
        points |= re.findall(
            r'<span>\d+\. (\w+)</span> <span class="number">\s*\S+ / (\S+)\s', page
        )
    most = {question: float(text) for question, text in points.items()}
    most |= {"score": round(sum(most.values()), 9)} if len(most) == len(questions) else {}
    stored = _stored(saved)
    unsure = _unsure(looks, {look: len(paths) for look, paths in stored.items()})

    roster, records, shown = Roster(), {}, {}
    for _, row in table.body():
        label = re.sub(r"^'(?=\s*[=+\-@])", "", row[0])
        id, late = (spreadsheet.cell(row, table.column(title)) for title in ("id", "late"))
        student = Student(label.removesuffix(f"({id})").strip() if id else label, id, label=label)
        paths = stored.get(looks[label], []) if label in looks else []
        record = _converted(json.loads(paths[0].read_bytes())) if paths else _lost()
        student.late, student.record = bool(late), f"{digests.of(WORK, student.who)}.json"
        student.first_release = {"options": _options(report), "records": [p.stem for p in paths]}
        student.first_release["summary"] = _summary(record) if paths else ""
        student.first_release["words"] = {name: one.words for name, one in record.written.items()}
        version = stamps.Version.of(record, exercise)
        version.points |= {name: most[name] for name in most.keys() & version.points}
        student.stamp, student.versions = version.code, {version.code: version}
        roster.students[student.who], records[student.record] = student, record
        shown[student.who] = dict(zip(table.header, map(spreadsheet.number, row), strict=False))
    labels = {who: student.label for who, student in roster.students.items()}
    for who, own in marks.rows_of(labels, labels).items():
        if labels[who] in unsure:  # a mark that grades.csv lacks was typed after the last run
            typed, student = own.entry.typed, roster.students[who]
            older = [one for one in typed if shown[who].get(one, typed[one]) == typed[one]]
            student.stamp = stamps.stamped(
                student.stamp, typed, dict.fromkeys(older, stamps.UNKNOWN)
            )
    return roster, records


def _find(pattern: str, page: str) -> str:
    found = re.search(pattern, page)
    return html.unescape(found[1]) if found else ""


def _look_of_page(page: str) -> Look:
    written = re.findall(r'<div class="box plain text">([^<]*)</div>', page)
    return Look(
        _find(r'<div class="quiet">Feedback on [^<]*?, from ([^<]*)</div>', page),
        _find(r"graded automatically\.</b> ([^<]*)</div>", page),
        tuple(re.findall(r'data-state="([^"]*)"', page)),
        tuple(
            html.unescape(one).replace("No answer was found in its cell.", "") for one in written
        ),
    )


def _stored(saved: Path) -> dict[Look, list[Path]]:
    """Version 1's records, by their look."""
    found = defaultdict(list)
    for path in sorted(saved.glob("*.json")):
        try:
            one = json.loads(path.read_bytes())
            states = tuple(answer[1] for answer in one["answers"].values())
            if "version" not in one:
                look = Look(one["notebook"], one["reason"], states, tuple(one["written"].values()))
                found[look].append(path)
        except (ValueError, TypeError, LookupError, AttributeError):
            continue
    return dict(found)


def _unsure(looks: Mapping[str, Look], counts: Mapping[Look, int]) -> set[str]:
    """The students who may have had other work graded, and marked, before their last."""
    shown = Counter(looks.values())
    # Grading the whole class with other options, or another master, gave everyone one more record.
    runs = max(1, min((counts.get(look, 0) // count for look, count in shown.items()), default=1))
    unnamed = [label for label, look in looks.items() if not look.is_of(label)]
    unsure = set()
    for extra in (look for look, count in counts.items() if count > runs * shown[look]):
        named = [label for label in looks if extra.is_of(label)]
        writers = [label for label in unnamed if looks[label].written == extra.written]
        owners = named or (writers if any(extra.written) else []) or unnamed
        unsure |= {label for label in owners if looks[label] != extra}
    return unsure


def _options(report: str) -> str:
    found = re.search(
        r"Limits: (\S+) s .* and (\d+) MB of memory\. Hidden cases: seed (\d+)", report
    )
    if not found:
        return ""
    is_confined = "<b>Isolation: bubblewrap" in report
    return repr(("0.1.0", int(found[3]), float(found[1]), int(found[2]), is_confined))


def _converted(stored: dict[str, Any]) -> Record:
    record = Record(stored["status"], stored["reason"], stored["notebook"], WORK)
    record.notes, record.stops, record.errors = stored["flags"], stored["stops"], stored["errors"]
    for name, parts in stored["answers"].items():
        obstacle = "could not be graded" if parts[0] is None else ""
        record.answers[name] = Answer(*parts)._replace(obstacle=obstacle)
    for name, text in stored["written"].items():
        words, page = writings.words(text), writings.as_html([Cell("markdown", text)], {})
        record.written[name] = Writing(words, words, page)
    return record


def _lost() -> Record:
    return Record("error", "The saved result is missing.", work=WORK)


def _summary(record: Record) -> str:
    return digests.of(
        record.status, record.notebook, [one.words for one in record.written.values()]
    )


def recognise(student: Student, files: Files, record: Record, exercise: Exercise) -> None:
    """Now that a student's files are at hand, say how they compare with what version 1 showed."""
    known, student.first_release = student.first_release, {}
    master = _digest(known["options"], exercise.files | exercise.strays)
    is_same = _digest(master, files) in known["records"]
    is_alike = known["summary"] in ("", _summary(record))
    for version in student.versions.values():
        if version.work == WORK:
            version.work = record.work if is_same else stamps.UNKNOWN if is_alike else WORK
            for name, writing in record.written.items():
                is_as_shown = known["words"].get(name) == writing.words
                is_as_shown &= is_same or "<img" not in writing.html  # no picture was recorded
                version.written[name] = writing.digest if is_as_shown else ""


def _digest(start: str, files: Mapping[str, Path]) -> str:
    """As version 1 named its records. A change to the master changes it too."""
    digest = hashlib.sha256(start.encode())
    for name in sorted(files):
        digest.update(name.encode() + bytes.fromhex(digests.of_file(files[name])))
    return digest.hexdigest()[:32]
