"""What grading writes for people to read: grades.csv, feedback pages and the class report."""

import hashlib
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ndkit.formats.atomic import replacing
from ndkit.grader.classroom import spreadsheet
from ndkit.grader.classroom.automatic_marks import Record
from ndkit.grader.classroom.totals import Result
from ndkit.grader.exercise import Exercise
from ndkit.grader.judge.question import COLUMNS
from ndkit.grader.judge.verdict_display import templates
from ndkit.grader.sandbox import isolation
from ndkit.grader.sandbox.process import Limits

BARS = 20  # in the distribution, at most
LOW = 0.5  # a score under this share of the maximum calls for attention
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|)", re.IGNORECASE)  # by Windows


def page_names(students: Sequence[str]) -> list[str]:
    """A file name for each student's feedback that is their own on any file system."""
    slugs = [re.sub(r"[^\w-]+", "_", student).strip("_-")[:60] for student in students]
    counts = Counter(slug.casefold() for slug in slugs)
    names = []
    for student, slug in zip(students, slugs, strict=True):
        is_taken = counts[slug.casefold()] > 1 or _RESERVED.fullmatch(slug)
        suffix = "_" + hashlib.sha256(student.encode()).hexdigest()[:8] if is_taken else ""
        names.append(f"feedback/{slug}{suffix}.html")
    return names


def write_grades(path: Path, exercise: Exercise, results: Sequence[Result]) -> None:
    rows = [[*COLUMNS[:4], *(question.name for question in exercise.all_questions), *COLUMNS[4:]]]
    for result in results:
        who = result.submission
        reasons = result.concerns + [f"{name} is not marked yet" for name in result.unmarked]
        front = [who.student, result.status, result.score, result.max_score]
        back = ["; ".join(reasons), who.id, "late" * who.late, result.page]
        rows.append(spreadsheet.cells([*front, *result.points.values(), *back]))
    spreadsheet.Table(rows).write(path)


def _write(path: Path, template: str, **values: Any) -> None:
    with replacing(path) as temporary:
        stream = templates.get_template(template).stream(**values)
        stream.dump(str(temporary), encoding="utf-8", errors="replace")


def write_feedback(out: Path, exercise: Exercise, result: Result, record: Record) -> None:
    _write(out / result.page, "feedback.html", exercise=exercise, result=result, record=record)


def write_report(
    path: Path, exercise: Exercise, results: Sequence[Result], limits: Limits, notes: Sequence[str]
) -> None:
    scored = [(result.score, result) for result in results if result.score is not None]
    scores = [score for score, _ in scored]
    most = max(result.max_score for result in results)
    level = "bubblewrap" if limits.sandbox else "process"
    _write(
        path,
        "report.html",
        exercise=exercise,
        results=results,
        scores=scores,
        most=most,
        median=statistics.median(scores or [0]),
        bars=_distribution(scores, most),
        states={q.name: Counter(r.states.get(q.name) for r in results) for q in exercise.questions},
        mistakes=_mistakes(results),
        decide=[r for r in results if r.score is None]
        + [r for _, r in scored if r.status == "flagged"],
        stopped=[r for _, r in scored if r.status != "flagged" and r.concerns],
        low=[
            r for score, r in sorted(scored, key=lambda pair: pair[0]) if score < LOW * r.max_score
        ],
        notes=notes,
        limits=limits,
        level=level,
        promise=isolation.LEVELS[level],
    )


def _distribution(scores: Sequence[float], most: float) -> list[tuple[str, int]]:
    """Each bar's label and count. A bar is one point wide, or as many as it takes to fit."""
    width = int(most // (BARS + 1)) + 1
    counts = Counter(int(score // width) for score in scores)
    return [(f"{bar * width}", counts[bar]) for bar in range(int(most // width) + 1)]


def _mistakes(results: Sequence[Result]) -> list[tuple[tuple[str, str], list[Result]]]:
    """Who made each mistake in each question, commonest first."""
    made = defaultdict(list)
    for result in results:
        for pair in result.mistakes.items():
            made[pair].append(result)
    return sorted(made.items(), key=lambda item: -len(item[1]))
