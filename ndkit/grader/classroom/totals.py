"""A student's result: the automatic marks, with people's laid over them, and whether it is final.
This is the one place that decides that."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ndkit.grader.classroom import stamps
from ndkit.grader.classroom.records import Record
from ndkit.grader.classroom.roster import Student
from ndkit.grader.classroom.sheet import Sheet
from ndkit.grader.classroom.standing import WHOLE, Rubric, Standing, seat
from ndkit.grader.classroom.teacher_marks import CONFIRM, Entry


@dataclass
class Result:
    student: Student
    page: str  # the feedback's path, from the output folder
    status: str
    score: float | None  # so far, and before any penalty
    max_score: float
    points: dict[str, float | None]  # by question
    decisions: list[str]  # what waits for the teacher, besides marking
    unmarked: list[str]  # written questions
    notes: list[str]  # what the teacher may like to know
    states: dict[str, str]  # of the automatic check, by question
    mistakes: dict[str, str]
    teacher: Entry  # what people gave that counts
    items: dict[str, list[tuple[str, float]]]  # of each question's rubric
    penalty: float  # the share of the score that is taken off

    @property
    def after_penalty(self) -> float | None:
        return None if self.score is None else round(self.score * (1 - self.penalty), 9)

    @property
    def final_mark(self) -> float | None:
        """Out of the whole exercise, once nothing about it waits for the teacher."""
        return None if self.decisions or self.unmarked else self.after_penalty


def counting(entry: Entry, review: stamps.Review) -> Entry:
    """Of a row of marks.csv, what is for the student's present work."""
    return entry.without([title for title, why in review.held.items() if why != stamps.UNSURE])


def combine(
    sheet: Sheet,
    student: Student,
    record: Record,
    entry: Entry,
    review: stamps.Review,
    rubrics: Mapping[str, Rubric],
    is_outdated: bool,
    page: str,
    late: float,
) -> Result:
    """A written answer counts towards neither the score nor the maximum until it is marked, and
    an answer that could not be graded leaves the score blank. So neither is ever taken for 0."""
    typed = counting(entry, review)
    standings = {
        name: rubric.standing(seat(student, record, name), typed.marks.get(name))
        for name, rubric in rubrics.items()
    }
    teacher = _together(typed, standings)
    disputed = {name: one.problem for name, one in standings.items() if one.problem}
    disputed = {} if WHOLE in teacher.marks else disputed
    automatic: dict[str, float | None] = {one.name: 0 for one in sheet.written if not one.points}
    automatic |= {name: answer.points for name, answer in record.answers.items()}
    points = {
        one.name: None
        if one.name in disputed
        else teacher.marks.get(one.name, automatic.get(one.name))
        for one in sheet.all_questions
    }
    # The questions that the teacher has taken into their own hands. "" stands for the whole.
    settled = set(points) if WHOLE in teacher.marks else teacher.marks.keys() & points
    settled |= {one.name for one in sheet.written if not one.points and record.status == "graded"}
    settled |= {""} if settled == set(points) and teacher.marks else set()
    unmarked = [question.name for question in sheet.written if question.name not in settled]
    counted = [question for question in sheet.all_questions if question.name not in unmarked]
    earned = [points[question.name] for question in counted]
    is_whole = bool(earned) and None not in earned
    score = teacher.marks.get(WHOLE, round(sum(filter(None, earned)), 9) if is_whole else None)

    is_outdated &= any(question.name not in settled for question in sheet.questions)
    where = f" ({student.source})" if student.source else ""
    outdated = [f"not graded with the present master: grade their work{where} again"] * is_outdated
    obstacles = [
        f"{name} {answer.obstacle}"
        for name, answer in record.answers.items()
        if answer.obstacle and name not in settled
    ]
    obstacles += [record.reason] if record.reason and "" not in settled else []
    doubts = [text for name, text in record.doubts if name not in settled]
    is_confirmed = review.is_confirmed or standings[WHOLE].is_confirmed
    causes = {
        "disputed": [f"{name} {why}: settle it in `ndkit mark`" for name, why in disputed.items()],
        "to confirm": _to_confirm(entry, review, standings),
        "outdated": outdated,
        "incomplete" if record.status == "graded" else record.status: obstacles,
        "flagged": [] if is_confirmed else doubts,
    }
    decisions = [text for texts in causes.values() for text in texts]
    changed = (
        teacher.marks.get(name, one.points) != one.points for name, one in record.answers.items()
    )
    is_typed = typed.marks.keys() & record.answers.keys()
    is_overridden = record.status != "graded" or WHOLE in teacher.marks or is_typed or any(changed)
    usual = (
        "overridden" if is_overridden else "incomplete" if score is None and counted else "graded"
    )
    notes = [record.reason, *record.flags, *record.notes, *record.stops]
    is_late = student.late if entry.is_late is None else entry.is_late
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
        {name: one.items for name, one in standings.items()},
        late * is_late if entry.penalty is None else entry.penalty,
    )


def _together(typed: Entry, standings: Mapping[str, Standing]) -> Entry:
    marks = {name: one.points for name, one in standings.items() if one.points is not None}
    comments = dict(typed.comments)
    for name, one in standings.items():
        own = "" if name == WHOLE else name
        if texts := [text for text in dict.fromkeys([comments.get(own), *one.comments]) if text]:
            comments[own] = "\n\n".join(texts)
    return replace(typed, marks=marks, comments=comments)


def _to_confirm(
    entry: Entry, review: stamps.Review, standings: Mapping[str, Standing]
) -> list[str]:
    """What was typed for earlier work, unless the page agrees, or has since marked the present."""
    cells = defaultdict(list)
    for title, why in review.held.items():
        found = standings.get(title.removesuffix(" comment"))
        is_marked = found and found.marks and found.points is not None
        if not (found and is_marked and (found.is_fresh or found.points == entry.marks.get(title))):
            cells[why].append(f"{title} {entry.marks[title]:g}" if title in entry.marks else title)
    return [
        f"{why}: change what you typed ({', '.join(typed)}), or type yes under {CONFIRM}"
        for why, typed in cells.items()
    ]
