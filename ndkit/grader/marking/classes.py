"""A graded class as a marker sees it, from the marks folder alone."""

from dataclasses import dataclass
from pathlib import Path

from ndkit.grader.classroom import stamps, standing, totals
from ndkit.grader.classroom.marks_folder import CLASS, MARKS, SAVED
from ndkit.grader.classroom.records import Record
from ndkit.grader.classroom.roster import Roster, Student
from ndkit.grader.classroom.sheet import Sheet
from ndkit.grader.classroom.teacher_marks import Entry, Marks


@dataclass
class Member:
    student: Student
    seats: dict[str, standing.Seat]  # by question
    flagged: set[str]  # questions whose automatic marks are in doubt
    ungraded: set[str]  # those that have none
    typed: Entry  # what counts of their row in marks.csv
    is_confirmed: bool
    waiting: list[str]  # the cells of that row that do not count


class Graded:
    def __init__(self, folder: Path) -> None:
        self.folder, self._states = folder, self._now(folder)
        self.sheet = Sheet.load(folder)
        self.asked = {one.name: one for one in standing.asked_of(self.sheet)}
        students = Roster.load(folder / CLASS, self.sheet).students
        marks = Marks(folder / MARKS, self.sheet, is_ours=True)
        rows = marks.rows_of({who: one.label for who, one in students.items()}, students)
        self.notes = marks.unused(rows.values())
        self.members: dict[str, Member] = {}
        for who, student in students.items():
            record, row = self.record(student), rows.get(who)
            entry, stamp = (row.entry, row.stamp) if row else (Entry(), "")
            review = stamps.review(
                entry.typed,
                entry.is_confirmed,
                stamp or student.stamp,
                student.versions,
                stamps.Version.of(record, self.sheet, student.versions),
            )
            seats = {name: standing.seat(student, record, name) for name in self.asked}
            flagged = {name or standing.WHOLE for name, _ in record.doubts}
            ungraded = {name for name, one in record.answers.items() if one.obstacle}
            ungraded |= {standing.WHOLE} if record.reason else set()
            self.members[seats[standing.WHOLE].student] = Member(
                student,
                seats,
                flagged,
                ungraded,
                totals.counting(entry, review),
                review.is_confirmed,
                list(review.held),
            )

    @staticmethod
    def _now(folder: Path) -> list[object]:
        paths = (folder / name for name in (CLASS, MARKS))
        return [path.exists() and (path.stat().st_mtime_ns, path.stat().st_size) for path in paths]

    @property
    def is_stale(self) -> bool:
        """Whether the class has been graded again, or marks.csv saved."""
        return self._now(self.folder) != self._states

    def record(self, student: Student) -> Record:
        return Record.or_lost(self.folder / SAVED / student.record)
