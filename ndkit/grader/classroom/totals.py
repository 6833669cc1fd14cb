"""A student's result: the automatic marks, with the teacher's laid over them."""

from dataclasses import dataclass

from ndkit.grader.classroom.automatic_marks import Record
from ndkit.grader.classroom.submissions import Submission
from ndkit.grader.classroom.teacher_marks import Entry
from ndkit.grader.exercise import Exercise


@dataclass
class Result:
    submission: Submission
    page: str  # the feedback's path, from the output folder
    status: str
    score: float | None
    max_score: float
    points: dict[str, float | None]  # by question
    concerns: list[str]  # what the teacher should look at
    unmarked: list[str]  # written questions
    states: dict[str, str]
    mistakes: dict[str, str]
    written: dict[str, str]
    teacher: Entry


def combine(
    exercise: Exercise, submission: Submission, record: Record, teacher: Entry, page: str
) -> Result:
    """A written answer counts towards neither the score nor the maximum until it is marked, and
    an answer that could not be graded leaves the score blank. So neither is ever taken for 0."""
    automatic = {name: answer.points for name, answer in record.answers.items()}
    points = {
        question.name: teacher.marks.get(question.name, automatic.get(question.name))
        for question in exercise.all_questions
    }
    is_overridden = "score" in teacher.marks
    unmarked = [q.name for q in exercise.written if points[q.name] is None and not is_overridden]
    counted = [question for question in exercise.all_questions if question.name not in unmarked]
    earned = [points[question.name] for question in counted]
    is_whole = bool(earned) and None not in earned
    score = teacher.marks.get("score", sum(filter(None, earned)) if is_whole else None)
    return Result(
        submission,
        page,
        _status(record, score, teacher),
        score,
        sum(question.points for question in counted),
        points,
        list(filter(None, [record.reason, *record.flags, *record.stops])),
        unmarked if record.status == "graded" or score is not None else [],
        {name: answer.state for name, answer in record.answers.items()},
        {name: answer.mistake for name, answer in record.answers.items() if answer.mistake},
        record.written,
        teacher,
    )


def _status(record: Record, score: float | None, teacher: Entry) -> str:
    if score is None:
        return "incomplete" if record.status == "graded" else record.status
    if (
        "score" in teacher.marks
        or record.status != "graded"
        or teacher.marks.keys() & record.answers
    ):
        return "overridden"
    return "flagged" if record.flags else "graded"
