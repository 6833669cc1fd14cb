"""Grading a class: from its download to marks, feedback and a report."""

import sys
import threading
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from ndkit.errors import MXNetError
from ndkit.grader.classroom import digests, first_release, reports, returning, stamps, submissions
from ndkit.grader.classroom.automatic_marks import grade_files
from ndkit.grader.classroom.gradebook import NAME as GRADEBOOK
from ndkit.grader.classroom.gradebook import Gradebook
from ndkit.grader.classroom.ledger import Ledger
from ndkit.grader.classroom.marks_folder import CLASS, MARKS, SAVED, MarksFolder
from ndkit.grader.classroom.records import VERSION, Record
from ndkit.grader.classroom.roster import Roster, Student
from ndkit.grader.classroom.sheet import Sheet
from ndkit.grader.classroom.standing import Rubric, asked_of
from ndkit.grader.classroom.submissions import Submission, Who
from ndkit.grader.classroom.teacher_marks import LATE, Marks, Row
from ndkit.grader.classroom.totals import Result, combine
from ndkit.grader.exercise import Exercise
from ndkit.grader.sandbox.process import Limits


@dataclass(frozen=True)
class Options:
    jobs: int = 1
    gradebook: Gradebook | None = None
    fresh: bool = False  # run again even what has been graded
    forget: Collection[str] = ()  # students to take out of the class
    encoding: str | None = None  # of file names that are not UTF-8
    late: float | None = None  # the share that late work loses; None for as in the last run


@dataclass
class Summary:
    results: list[Result]
    reused: int  # submissions that an earlier run had graded
    notes: list[str]


def grade(exercise: Exercise, source: Path, out: Path, limits: Limits, options: Options) -> Summary:
    """Grade what has not been graded before, and write the files for the whole class."""
    if out.resolve() == source.resolve():
        raise MXNetError(f"{out} holds the submissions themselves. Choose another --out.")
    if options.gradebook and options.gradebook.path.resolve() == (out / GRADEBOOK).resolve():
        raise MXNetError(
            f"{out / GRADEBOOK} is the file that grading writes. Give --gradebook your own export, "
            "under another name."
        )
    run = _Run(exercise, out, limits, options)
    with TemporaryDirectory(prefix="ndkit-") as scratch:
        exclude, known = [out, exercise.folder], run.roster.students.keys()
        found = submissions.find(
            source, Path(scratch), exclude, options.encoding, known, exercise.master.name
        )
        present = run.enrol(found, source)
        run.check()
        graded = run.grade(present)
    results = run.write()
    return Summary(results, len(results) - graded, run.notes)


class _Run:
    """Nothing is written until `check` has passed, and only records until `write`."""

    def __init__(self, exercise: Exercise, out: Path, limits: Limits, options: Options) -> None:
        self.exercise, self.limits, self.options = exercise, limits, options
        self.folder, self.saved = MarksFolder(out), out.absolute() / SAVED
        self.master = digests.of_master(exercise)
        self.notes: list[str] = []
        self.adopted: dict[str, Record] = {}
        if (out / CLASS).exists():
            self.roster = Roster.load(out / CLASS, exercise)
        else:
            self.roster, self.adopted = first_release.adopt(
                out, self.saved, exercise, self._marks()
            )
        self.earlier = set(self.roster.students)
        self.sheet = Sheet.of(exercise)
        self.roster.late = self.roster.late if options.late is None else options.late
        if options.gradebook and not exercise.points:
            raise MXNetError(f"{exercise.name} is worth 0 points. Set them in questions.py.")

    def _marks(self) -> Marks:
        self.folder.watch(MARKS)
        return Marks(self.folder.path / MARKS, self.exercise, self.folder.is_in_use)

    def enrol(self, everyone: list[Submission], source: Path) -> dict[Who, Submission]:
        """Bring the class up to date. Returns the submissions that count."""
        gone = self.roster.forget(self.options.forget)
        found = {(one.name, one.id): one for one in everyone}
        files = {
            who: {name: digests.of_file(path) for name, path in sorted(one.files.items())}
            for who, one in found.items()
        }
        contents = {who: digests.of(sorted(own.values())) * bool(own) for who, own in files.items()}
        self.notes += self.roster.take_in(found, contents, str(source.resolve()))
        for label, who in gone.items():
            outcome = f"is still in the class, with the work in {source}" if who in found else ""
            self.notes.append(
                f"{label} {outcome or ('was taken out' if who else 'is not in the class')}."
            )
        if absent := [one.label for who, one in self.roster.students.items() if who not in found]:
            more = f" and {len(absent) - 10} more" * (len(absent) > 10)
            self.notes.append(
                "Not among these submissions, so kept from earlier runs: "
                f"{'; '.join(absent[:10])}{more}. --forget NAME takes one out."
            )
        limits = (self.limits.timeout, self.limits.memory, self.limits.is_confined)
        settings = (VERSION, self.master, limits, sys.version_info[:2], np.__version__)
        present = {}
        for who, submission in found.items():
            student = self.roster.students[who]
            if student.contents[-1] == contents[who]:
                name = digests.of(settings, files[who], submission.unread, self.options.encoding)
                student.record, student.master = f"{name}.json", self.master
                present[who] = submission
        return present

    def _pages(self) -> list[str]:
        return reports.page_names([one.label for one in self.roster.students.values()])

    def check(self) -> None:
        """A fault is better met now than after the wait."""
        self._rows(self._marks())
        Ledger(self.folder.path)
        names = ["grades.csv", "report.html", *[GRADEBOOK] * bool(self.options.gradebook)]
        self.folder.check(names + self._pages())

    def grade(self, present: Mapping[Who, Submission]) -> int:
        """Threads wait on the workers. Each record goes to disk at once, and none is kept in
        memory. Returns how many submissions were run."""
        students = self.roster.students
        todo = [who for who in present if self.options.fresh or not self._is_graded(students[who])]

        if todo:
            self.exercise.keys  # noqa: B018 - a fault in the master must not pass for a student's
            self.saved.mkdir(parents=True, exist_ok=True)
            done = len(present) - len(todo)
            with tqdm(total=len(present), initial=done, desc="Grading", unit="student") as bar:
                shaky = self._grade_all({who: present[who] for who in todo}, bar, is_retry=False)
                # A stop counts only if it comes again, with no other student's code running.
                self._grade_all(shaky, bar, is_retry=True)
        for who, submission in present.items():
            if students[who].first_release:
                record = self._record(students[who])
                first_release.recognise(students[who], submission.files, record, self.exercise)
        for name in {one.record for one in students.values()} & self.adopted.keys():
            self.adopted[name].save(self.saved / name)
        return len(todo)

    def _grade_all(
        self, todo: Mapping[Who, Submission], bar: tqdm, is_retry: bool
    ) -> dict[Who, Submission]:
        """Returns the submissions that must be tried again. Nothing is saved of those."""
        saving = threading.Lock()  # equal work has one file, and Windows lets one thread replace it

        def is_saved(who: Who) -> bool:
            files, unread = todo[who].files, todo[who].unread
            record = grade_files(
                self.exercise, files, self.limits, unread=unread, encoding=self.options.encoding
            )
            if record.is_shaky and not is_retry:
                return False
            with saving:
                record.save(self.saved / self.roster.students[who].record)
            bar.update()
            return True

        with ThreadPoolExecutor(1 if is_retry else self.options.jobs) as pool:
            try:
                futures = {who: pool.submit(is_saved, who) for who in todo}
                for future in futures.values():
                    while not wait([future], timeout=0.5).done:  # so that Windows sees Ctrl+C
                        pass
                    future.result()
            except BaseException:
                self.limits.cancelled.set()
                pool.shutdown(cancel_futures=True)
                raise
        return {who: todo[who] for who, future in futures.items() if not future.result()}

    def _is_graded(self, student: Student) -> bool:
        record = Record.load(self.saved / student.record)
        return record is not None and record.is_final

    def _record(self, student: Student) -> Record:
        return Record.or_lost(self.saved / student.record)

    def _rows(self, marks: Marks) -> dict[Who, Row]:
        """Everyone's row of marks.csv, which is added or renamed if need be."""
        labels = {who: one.label for who, one in self.roster.students.items()}
        rows = marks.rows_of(labels, self.earlier)
        former = marks.rows_of({old: old[0] for old in self.roster.renamed.values()})
        for new, old in self.roster.renamed.items():
            if old in former and new not in rows:
                rows[new] = former[old]
                marks.name(rows[new], new, labels[new])
        return {who: rows.get(who) or marks.add(who, label) for who, label in labels.items()}

    def write(self) -> list[Result]:
        marks = self._marks()  # again, as the teacher may have been marking meanwhile
        rows, report = self._rows(marks), reports.Report(self.exercise, self.sheet, self.limits)
        ledger = Ledger(self.folder.path)
        rubrics = {one.name: Rubric(ledger, one) for one in asked_of(self.sheet)}
        if gone := sorted({one.question for one in ledger.entries.values()} - rubrics.keys()):
            self.notes.append(
                f"The marking page has marks for {', '.join(gone)}, which are not asked now."
            )
        self.notes += marks.unused(rows.values())
        with self.folder.renewing() as new:
            for student, page in zip(self.roster.students.values(), self._pages(), strict=True):
                record = self._record(student)
                result = self._result(student, record, marks, rows[student.who], page, rubrics)
                reports.write_feedback(new, self.exercise, result, record)
                report.add(result, record)
            if marks.is_changed:
                marks.table.write(new / MARKS)
                if marks.path.exists():
                    self.notes.append(f"{MARKS} was updated. If you have it open, open it again.")
            self.roster.save(new / CLASS, self.exercise)
            self.sheet.save(new)
            self.notes += self._on_lateness(report.results) + returning.write(new, report.results)
            reports.write_grades(new / "grades.csv", self.exercise, report.results)
            if self.options.gradebook:
                table, notes = self.options.gradebook.fill(report.results, self.exercise.points)
                table.write(new / GRADEBOOK)
                self.notes += notes
            elif self.folder.owns(GRADEBOOK):
                self.notes.append(
                    f"An earlier run's {GRADEBOOK} was removed, as marks may have changed since. "
                    "Add --gradebook to make it again."
                )
            report.write(new / "report.html", self.notes)
        return report.results

    def _on_lateness(self, results: list[Result]) -> list[str]:
        losers = [f"{one.student.label} ({one.penalty * 100:g}%)" for one in results if one.penalty]
        unpunished = [
            one.student.label for one in results if one.teacher.is_late and not one.penalty
        ]
        notes = [f"Late penalties: {'; '.join(losers)}."] * bool(losers)
        if self.roster.late and not losers:
            notes.append(
                f"No one is known to be late. Type yes under {LATE!r} in {MARKS} for those who are."
            )
        return notes + [f"Late, but --late has set no share: {'; '.join(unpunished)}."] * bool(
            unpunished
        )

    def _result(
        self,
        student: Student,
        record: Record,
        marks: Marks,
        row: Row,
        page: str,
        rubrics: Mapping[str, Rubric],
    ) -> Result:
        now, entry = stamps.Version.of(record, self.exercise, student.versions), row.entry
        stamp = row.stamp or student.stamp
        review = stamps.review(entry.typed, entry.is_confirmed, stamp, student.versions, now)
        student.stamp, student.versions[now.code] = review.stamp, now
        for rubric in rubrics.values():
            rubric.follow(student, record)
        cells = entry.cells(review.is_confirmed, record.work)
        student.cells = sorted({*student.cells, *starmap(stamps.cell_code, cells.items())})
        marks.stamp(row, review)
        is_outdated = student.master != self.master
        return combine(
            self.sheet, student, record, entry, review, rubrics, is_outdated, page, self.roster.late
        )
