"""Grading a class: from its download to marks, feedback and a report."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

import ndkit
from ndkit.errors import MXNetError
from ndkit.grader.classroom import reports, submissions
from ndkit.grader.classroom.automatic_marks import Record, grade_files
from ndkit.grader.classroom.gradebook import Gradebook
from ndkit.grader.classroom.submissions import Submission
from ndkit.grader.classroom.teacher_marks import Marks
from ndkit.grader.classroom.totals import Result, combine
from ndkit.grader.exercise import Exercise
from ndkit.grader.sandbox.process import Limits

SAVED = ".graded"  # the folder of records, each named by a digest of all that it depends on


@dataclass
class Summary:
    results: list[Result]
    reused: int  # submissions that an earlier run had graded
    notes: list[str]


def grade(
    exercise: Exercise,
    source: Path,
    out: Path,
    limits: Limits,
    jobs: int = 1,
    gradebook: Gradebook | None = None,
    fresh: bool = False,
) -> Summary:
    """Grade what has not been graded before (everything, if `fresh`), and write all the files."""
    if out.resolve() == source.resolve():
        raise MXNetError(f"{out} holds the submissions themselves. Choose another --out.")
    Marks(out / "marks.csv", exercise)  # a fault in it is better met now than after the wait
    with TemporaryDirectory(prefix="ndkit-") as scratch:
        everyone = submissions.find(source, Path(scratch), exclude=out)
        settings = _settings(exercise, limits)
        saved = [out / SAVED / f"{_digest(settings, one.files)}.json" for one in everyone]
        todo = [pair for pair in zip(everyone, saved, strict=True) if fresh or _is_due(pair[1])]
        _grade_all(exercise, todo, limits, jobs, len(everyone))
    marks = Marks(out / "marks.csv", exercise)  # the teacher may have been marking meanwhile
    marks.extend(everyone)
    results = _write_feedback(exercise, everyone, saved, marks, out)
    reports.write_grades(out / "grades.csv", exercise, results)
    notes = marks.unused(everyone)
    if waiting := sum(len(result.unmarked) for result in results):
        notes.append(
            f"Written answers still to mark in marks.csv: {waiting}. Scores leave them out until "
            "you mark them and run this command again."
        )
    if gradebook:
        notes += gradebook.fill(results, exercise.points, out / "gradebook.csv")
    elif (out / "gradebook.csv").exists():
        notes.append("gradebook.csv is from an earlier run. Add --gradebook to fill it in again.")
    reports.write_report(out / "report.html", exercise, results, limits, notes)
    return Summary(results, len(everyone) - len(todo), notes)


def _settings(exercise: Exercise, limits: Limits) -> str:
    options = (ndkit.__version__, exercise.seed, limits.timeout, limits.memory, limits.sandbox)
    return _digest(repr(options), exercise.files)


def _digest(start: str, files: Mapping[str, Path]) -> str:
    digest = hashlib.sha256(start.encode())
    for name in sorted(files):
        digest.update(name.encode())
        try:
            with files[name].open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:  # grading will meet it again, and report it
            digest.update(str(error).encode())
    return digest.hexdigest()[:32]


def _is_due(saved: Path) -> bool:
    record = Record.load(saved)
    return record is None or not record.is_final


def _grade_all(
    exercise: Exercise,
    todo: Sequence[tuple[Submission, Path]],
    limits: Limits,
    jobs: int,
    total: int,
) -> None:
    """Threads wait on the workers. Each record goes to disk at once, and none is kept in memory."""

    def grade_one(submission: Submission, saved: Path) -> None:
        grade_files(exercise, submission.files, limits).save(saved)

    if not todo:
        return
    exercise.keys  # noqa: B018 - made before the threads start, as it changes the working folder
    done = total - len(todo)
    with (
        tqdm(total=total, initial=done, desc="Grading", unit="student") as bar,
        ThreadPoolExecutor(jobs) as pool,
    ):
        try:
            for future in as_completed([pool.submit(grade_one, *pair) for pair in todo]):
                future.result()
                bar.update()
        except BaseException:
            limits.cancelled.set()
            pool.shutdown(cancel_futures=True)
            raise


def _write_feedback(
    exercise: Exercise, everyone: list[Submission], saved: list[Path], marks: Marks, out: Path
) -> list[Result]:
    pages = reports.page_names([one.student for one in everyone])
    results = []
    for one, path, page in zip(everyone, saved, pages, strict=True):
        record = Record.load(path) or Record("error", f"{path} was changed during grading.")
        results.append(combine(exercise, one, record, marks.of(one), page))
        reports.write_feedback(out, exercise, results[-1], record)
    return results
