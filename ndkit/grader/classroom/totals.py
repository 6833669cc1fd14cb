"""A student's result: the automatic marks, with the teacher's laid over them, and whether it is
final. This is the one place that decides that."""

from collections import defaultdict
from dataclasses import dataclass

from ndkit.grader.classroom import stamps
from ndkit.grader.classroom.records import Record
from ndkit.grader.classroom.roster import Student
from ndkit.grader.classroom.teacher_marks import CONFIRM, Entry
from ndkit.grader.exercise import Exercise


@dataclass
class Result:
    student: Student
    page: str  # the feedback's path, from the output folder
    status: str
    score: float | None  # so far
    max_score: float
    points: dict[str, float | None]  # by question
    decisions: list[str]  # what waits for the teacher, besides marking
    unmarked: list[str]  # written questions
    notes: list[str]  # what the teacher may like to know
    states: dict[str, str]  # of the automatic check, by question
    mistakes: dict[str, str]
    teacher: Entry  # what they typed that counts

    @property
    def final_mark(self) -> float | None:
        """The score out of the whole exercise, once nothing about it waits for the teacher."""
        return None if self.decisions or self.unmarked else self.score


def combine(
    exercise: Exercise,
    student: Student,
    record: Record,
    entry: Entry,
    review: stamps.Review,
    is_outdated: bool,
    page: str,
) -> Result:
    """A written answer counts towards neither the score nor the maximum until it is marked, and
    an answer that could not be graded leaves the score blank. So neither is ever taken for 0."""
    teacher = entry.without([title for title, why in review.held.items() if why != stamps.UNSURE])
    automatic = {name: answer.points for name, answer in record.answers.items()}
    points = {
        question.name: teacher.marks.get(question.name, automatic.get(question.name))
        for question in exercise.all_questions
    }
    # The questions that the teacher has taken into their own hands. "" stands for the whole.
    settled = set(points) if "score" in teacher.marks else teacher.marks.keys() & points
    settled |= {""} if settled == set(points) else set()
    unmarked = [question.name for question in exercise.written if question.name not in settled]
    counted = [question for question in exercise.all_questions if question.name not in unmarked]
    earned = [points[question.name] for question in counted]
    is_whole = bool(earned) and None not in earned
    score = teacher.marks.get("score", sum(filter(None, earned)) if is_whole else None)

    to_confirm = _to_confirm(entry, review)
    is_outdated &= any(question.name not in settled for question in exercise.questions)
    where = f" ({student.source})" if student.source else ""
    outdated = [f"not graded with the present master: grade their work{where} again"] * is_outdated
    obstacles = [
        f"{name} {answer.obstacle}"
        for name, answer in record.answers.items()
        if answer.obstacle and name not in settled
    ]
    obstacles += [record.reason] if record.reason and "" not in settled else []
    doubts = [text for name, text in record.doubts if name not in settled]
    doubts = [] if review.is_confirmed else doubts
    causes = {
        "to confirm": to_confirm,
        "outdated": outdated,
        "incomplete" if record.status == "graded" else record.status: obstacles,
        "flagged": doubts,
    }
    decisions = [text for texts in causes.values() for text in texts]
    is_overridden = record.status != "graded" or teacher.marks.keys() & {"score", *record.answers}
    usual = "overridden" if is_overridden else "incomplete" if score is None else "graded"
    notes = [record.reason, *record.flags, *record.notes, *record.stops]
    return Result(
        student,
        page,
        next((status for status, texts in causes.items() if texts), usual),
        score,
        sum(question.points for question in counted),
        points,
        decisions,
        unmarked if record.status == "graded" or score is not None else [],
        [note for note in notes if note and note not in decisions],
        {name: "not graded" if one.obstacle else one.state for name, one in record.answers.items()},
        {name: one.mistake for name, one in record.answers.items() if one.mistake},
        teacher,
    )


def _to_confirm(entry: Entry, review: stamps.Review) -> list[str]:
    cells = defaultdict(list)
    for title, why in review.held.items():
        cells[why].append(f"{title} {entry.marks[title]:g}" if title in entry.marks else title)
    return [
        f"{why}: change what you typed ({', '.join(typed)}), or type yes under {CONFIRM}"
        for why, typed in cells.items()
    ]
