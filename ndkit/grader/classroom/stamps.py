"""Which work each of the teacher's marks was given for.

Each row of marks.csv ends in a stamp: the code of the version of the student's work that was on
show when ndkit last wrote that row. Whatever is typed into the row is for that version, even in an
old copy of the file. When the work changes, the stamp gets the new code, followed by
`mark=old code` for each typed cell that the change bears on. Such a cell waits until the teacher
changes it or confirms the row.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple

from ndkit.grader.classroom import digests
from ndkit.grader.classroom.records import Record
from ndkit.grader.classroom.sheet import Sheet
from ndkit.grader.exercise import Exercise

NO_WORK = "none"  # the code of a row that was typed before its student's work was seen
UNKNOWN = "unknown"  # a code, or a version's work, of which nothing can be told

CHANGED = "handed in again since marking"
UNSURE = "perhaps marked for other work, as there is no record of which"

Typed = Mapping[str, float | str]  # a row's marks and comments, by their columns' titles


@dataclass
class Version:
    """What the teacher was shown of a student, and what it was out of."""

    work: str
    written: dict[str, str]  # each answer's digest
    points: dict[str, float]  # by question, and "score"
    doubts: str = ""

    @staticmethod
    def of(
        record: Record, exercise: Exercise | Sheet, earlier: Mapping[str, "Version"] = {}
    ) -> "Version":
        written = {question.name: "" for question in exercise.written}
        written |= {name: one.digest for name, one in record.written.items()}
        now = Version(record.work, written, most_points(exercise), digests.of(record.doubts))
        for one in earlier.values() if record.status == "error" else ():
            if one.work == now.work:  # a failed run says nothing new of the same work
                now.written, now.doubts = one.written, one.doubts
        return now

    @property
    def code(self) -> str:
        return "w" + digests.of(asdict(self))[:10]  # the letter keeps it from being a number


class Review(NamedTuple):
    stamp: str  # for the row to have from now on
    held: dict[str, str]  # why each cell that waits does so, by its column's title
    is_confirmed: bool  # whether the teacher's yes was for the present version


def most_points(exercise: Exercise | Sheet) -> dict[str, float]:
    points = {question.name: float(question.points) for question in exercise.all_questions}
    return points | {"score": round(float(exercise.points), 9)}


def review(
    typed: Typed, is_confirmed: bool, stamp: str, earlier: Mapping[str, Version], now: Version
) -> Review:
    shown, *carried = stamp.lower().split() or [NO_WORK]
    codes = {} if is_confirmed else dict(one.partition("=")[::2] for one in carried)
    given_for = {title: codes.get(cell_code(title, value), shown) for title, value in typed.items()}
    reasons = {title: _change(title, code, earlier, now) for title, code in given_for.items()}
    held = {title: reason for title, reason in reasons.items() if reason}
    if shown == now.code:
        return Review(stamp, held, is_confirmed)
    return Review(
        stamped(now.code, typed, {title: given_for[title] for title in held}), held, False
    )


def stamped(code: str, typed: Typed, waiting: Mapping[str, str]) -> str:
    """The stamp for version `code`, with the codes that the `waiting` cells were typed for."""
    return " ".join(
        [code, *(f"{cell_code(title, typed[title])}={old}" for title, old in waiting.items())]
    )


def cell_code(title: str, value: float | str) -> str:
    return digests.of(title, value.split() if isinstance(value, str) else value)[:8]


def _change(title: str, code: str, earlier: Mapping[str, Version], now: Version) -> str:
    """What has changed that bears on a cell typed for version `code`, or ""."""
    if code == now.code:
        return ""
    if code == NO_WORK:
        return CHANGED
    if code not in earlier:
        return UNSURE
    then, question = earlier[code], title.removesuffix(" comment")
    before, after = then.written.get(question, ""), now.written.get(question, "")
    if then.work != now.work and not (after and before == after):
        return UNSURE if then.work == UNKNOWN else CHANGED
    if after and not before:
        return "more of the answer has been found since marking"
    if title in then.points and then.points[title] != now.points[title]:
        return "the exercise's points have changed since marking"
    return ""
