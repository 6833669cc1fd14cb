"""Taking in what was marked in a copy of the marks folder. The copy is left as it is."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ndkit.errors import MXNetError
from ndkit.grader.classroom import digests, stamps
from ndkit.grader.classroom.ledger import Entry, Ledger
from ndkit.grader.classroom.roster import check_exercise
from ndkit.grader.classroom.sheet import Asked
from ndkit.grader.classroom.standing import WHOLE, Rubric
from ndkit.grader.classroom.teacher_marks import CONFIRM
from ndkit.grader.marking.classes import Graded, Member


def merge(folder: Path, copy: Path) -> list[str]:
    """Returns what happened. Merging again does no harm."""
    if folder.resolve() == copy.resolve():
        raise MXNetError(f"{copy} is the marks folder itself. Give --merge another marker's copy.")
    ours, theirs, ledger = Graded(folder), Graded(copy), Ledger(folder)
    check_exercise(
        ours.sheet, theirs.sheet.name, [q.name for q in theirs.sheet.all_questions], copy
    )
    entries, notes = list(Ledger(copy).entries.values()), [f"{copy}: {one}" for one in theirs.notes]
    source = f"marks.csv in {'/'.join(copy.resolve().parts[-2:])}"
    for key, member in theirs.members.items():
        own, label = ours.members.get(key), member.student.label
        member, withdrawn = _without_ours(member, own) if own else (member, [])
        if withdrawn:
            notes.append(
                f"Not taken from {label}'s row in {source}, as your own said the same and has "
                f"been changed since: {', '.join(withdrawn)}."
            )
        typed = list(filter(None, (_typed(member, q, source) for q in theirs.asked.values())))
        entries += typed
        if typed and (not own or own.seats[WHOLE].work != member.seats[WHOLE].work):
            notes.append(f"{label}'s row in {source} is for work that is not in {folder}.")
        left = [*member.waiting]
        for title, part in (("late penalty", "lateness"), ("gradebook row", "rows")):
            value = getattr(member.typed, part)
            left += [title] * bool(value and (not own or getattr(own.typed, part) != value))
        if left:
            notes.append(
                f"Not taken from {label}'s row in {source}, so copy by hand: {', '.join(left)}."
            )
    count = sum(map(ledger.add, entries))
    notes += _overruled(ours, theirs, ledger, source)
    return [f"Took {count} new {'entry' if count == 1 else 'entries'} from {copy}.", *notes]


def _overruled(ours: Graded, theirs: Graded, ledger: Ledger, source: str) -> Iterator[str]:
    """A cell that was emptied since an earlier merge, or that says what was chosen against."""
    for name, asked in ours.asked.items():
        rubric = Rubric(ledger, asked)
        for key in sorted(ours.members.keys() & theirs.members.keys()):
            own, said = ours.members[key], theirs.members[key].typed.marks.get(name)
            found = rubric.standing(own.seats[name], own.typed.marks.get(name))
            if source in dict(found.typed) and found.points not in (None, said):
                yield (
                    f"{own.student.label}'s {name} stays {found.points:g}, which {source} does "
                    "not say. To change or drop it, use the page."
                )


def _without_ours(member: Member, own: Member) -> tuple[Member, list[str]]:
    """Less the cells that the copy began with, and the titles of those that we have changed."""
    theirs, ours = (
        one.typed.cells(one.is_confirmed, one.seats[WHOLE].work) for one in (member, own)
    )
    same = [title for title, value in theirs.items() if ours.get(title) == value]
    withdrawn = [
        title
        for title, value in theirs.items()
        if title not in same + own.waiting and stamps.cell_code(title, value) in own.student.cells
    ]
    is_confirmed = member.is_confirmed and CONFIRM not in same + withdrawn
    rest = member.typed.without(same + withdrawn)
    return replace(member, typed=rest, is_confirmed=is_confirmed), withdrawn


def _typed(member: Member, asked: Asked, source: str) -> Entry | None:
    """An entry for what the copy's marks.csv says of a question.

    It replaces nothing, since nothing tells a marker's second copy from another marker's.
    """
    name, seat = asked.name, member.seats[asked.name]
    titles = ("", WHOLE) if name == WHOLE else (name,)
    text = "\n\n".join(filter(None, map(member.typed.comments.get, titles)))
    points, is_confirmed = member.typed.marks.get(name), member.is_confirmed and name == WHOLE
    if points is None and not text and not is_confirmed:
        return None
    return Entry(
        digests.of(name, asked.points, seat.student, seat.answer, points, text, is_confirmed),
        "typed",
        name,
        source,
        time.time(),
        text=text,
        points=points,
        answer=seat.answer,
        students={seat.student: seat.work},
        is_confirmed=is_confirmed,
        context=[asked.points, seat.automatic],
    )
