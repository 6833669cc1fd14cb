"""Where one student stands on one question, by the marking page and marks.csv together."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ndkit.grader.classroom import digests
from ndkit.grader.classroom.ledger import START, Entry, Ledger, latest
from ndkit.grader.classroom.records import Record
from ndkit.grader.classroom.roster import Student
from ndkit.grader.classroom.sheet import Asked, Sheet

WHOLE = "score"  # the page's last question: the work as a whole


class Seat(NamedTuple):
    """A student's answer to a question."""

    student: str  # a digest of who they are
    work: str
    answer: str  # a digest of what its marker is shown
    automatic: float | None
    left: list[str]  # see Student

    def has_work_of(self, entry: Entry) -> bool:
        return entry.students.get(self.student) == self.work


def asked_of(sheet: Sheet) -> list[Asked]:
    return [*sheet.all_questions, Asked(WHOLE, sheet.points, is_manual=False)]


def seat(student: Student, record: Record, name: str) -> Seat:
    shown: list[object] = [record.work, record.doubts]  # so that only the same work is equal
    answer, writing = record.answers.get(name), record.written.get(name)
    if writing:
        shown = [writing.digest or writing.html]
    elif answer and not answer.obstacle and name not in dict(record.doubts):
        code = [line.rstrip() for line in record.typed.get(name, "").split("\n") if line.strip()]
        if code or answer.state == "not attempted":
            shown = [code, answer.points, answer.state]
    automatic = answer.points if answer else None
    return Seat(student.key, record.work, digests.of(shown), automatic, student.left)


@dataclass
class Standing:
    points: float | None = None  # that a person gave, and that count
    comments: list[str] = field(default_factory=list)
    items: list[tuple[str, float]] = field(default_factory=list)  # of the rubric, that count
    problem: str = ""  # why no mark counts, though some were given
    is_confirmed: bool = False
    marks: list[Entry] = field(default_factory=list)  # the page's that stand
    history: list[Entry] = field(default_factory=list)
    typed: list[tuple[str, float]] = field(default_factory=list)  # in a marks.csv, and which
    merged: list[Entry] = field(default_factory=list)  # from a copy's marks.csv
    choices: list[Entry] = field(default_factory=list)
    is_fresh: bool = False  # the page's mark was given to this very work, and not chosen against
    is_apart: bool = False
    is_stale: bool = False  # its marks were given to what the student had before


def _on_page(entries: list[Entry]) -> Standing:
    """Of the entries for one answer, those that count for one student."""
    is_apart = any(not one.is_removed for one in latest(one for one in entries if one.is_apart))
    history = [one for one in entries if one.is_apart == is_apart]
    marks = [one for one in latest(history) if not one.is_removed]
    return Standing(marks=marks, history=history, is_apart=is_apart)


class Rubric:
    """One question's items, and the marks that follow from them."""

    def __init__(self, ledger: Ledger, asked: Asked) -> None:
        self._ledger, self.asked = ledger, asked
        versions = defaultdict(list)
        for entry in ledger.about(asked.name, "item"):
            versions[entry.item].append(entry)
        self.items = {item: latest(found) for item, found in versions.items()}

    def is_disputed(self, item: str) -> bool:
        versions = self.items.get(item, [])
        return len({(one.is_removed, one.points, one.text) for one in versions}) > 1

    def item(self, item: str) -> Entry | None:
        return next((one for one in self.items.get(item, [])[::-1] if not one.is_removed), None)

    def start(self, automatic: float | None) -> float:
        """A written answer starts from full marks, unless the rubric says none."""
        if not self.asked.is_manual:
            return automatic or 0
        chosen = self.item(START)
        return self.asked.points if not chosen or chosen.points else 0

    def total(self, mark: Entry, automatic: float | None) -> float | None:
        worth = [one.points or 0 for one in map(self.item, mark.items) if one]
        if mark.points is None and not worth:
            return None
        start = self.start(automatic) if mark.points is None else mark.points
        return round(min(max(start + sum(worth), 0), self.asked.points), 9)

    def standing(self, seat: Seat, typed: float | None) -> Standing:
        """`typed` is the student's mark in marks.csv."""
        ledger, name = self._ledger, self.asked.name
        entries = ledger.about(name, "mark", seat.answer, seat.student)
        choices = ledger.about(name, "choice", seat.student)
        own = [one for one in entries + choices if seat.student in one.students]
        settled = {id for one in own for id in one.replaces}
        found = _on_page([one for one in entries if one.answer == seat.answer])
        marks, context = found.marks, [self.asked.points, seat.automatic]
        merged = [one for one in ledger.about(name, "typed", seat.student) if one.id not in settled]
        found.merged = [one for one in merged if one.answer == seat.answer]
        copied = [one for one in found.merged if one.context == context or one.points is None]
        lapsed = [one for one in found.merged if one not in copied]
        if all(self.total(one, 0) is None or one.context != context for one in marks + copied):
            lapsed += self._for_other_answers(seat)
            lapsed += [one for one in merged if one not in found.merged]
        if stale := [one for one in lapsed if one.id not in settled and self._waits(seat, one)]:
            stale += [one for one in marks if one.id not in settled]
            problem = "was marked before the work, its result or its points changed"
            return Standing(problem=problem, marks=stale, is_apart=True, is_stale=True)
        texts = (one.text for one in marks + found.merged if one.text.strip())
        found.comments = list(dict.fromkeys(texts))
        found.is_confirmed = any(one.is_confirmed for one in marks + copied)
        found.typed = [("marks.csv", typed)] if typed is not None else []
        found.typed += [(one.marker, one.points) for one in copied if one.points is not None]
        found.choices = latest(one for one in choices if one.answer == seat.answer)

        given = [(one, p) for one in marks if (p := self.total(one, seat.automatic)) is not None]
        is_rejected = any(one.points is not None for one in found.choices)
        found.is_fresh = not is_rejected and any(seat.has_work_of(one) for one, _ in given)
        others = found.typed
        if (taken := self._chosen(found, [points for _, points in given])) is not None:
            others = [(where, points) for where, points in others if [points] == taken]
            given = given if taken == [None] else []
        values = [(one.marker, points) for one, points in given] + others
        used = {item for one, _ in given for item in [*one.items, *[START] * (one.points is None)]}
        if len({points for _, points in values}) > 1:
            said = ", ".join(f"{points:g} ({where})" for where, points in values)
            found.problem = f"has different marks: {said}"
        elif any(one.context != context for one, _ in given):
            found.problem = "was marked before its points or its automatic mark changed"
        elif any(map(self.is_disputed, used)):
            found.problem = "has a rubric item that two markers changed differently"
        elif values and values[0][1] > self.asked.points:
            found.problem = f"has {values[0][1]:g} in {values[0][0]}, which is over its points"
        elif values:
            found.points = values[0][1]
            items = map(self.item, dict.fromkeys(given[-1][0].items if given else ()))
            found.items = [(one.text, one.points or 0) for one in items if one]
        return found

    def follow(self, student: Student, record: Record) -> None:
        """When an answer changes, note the marks that it shared. Later ones are for others."""
        name = self.asked.name
        before, now = student.answers.get(name), seat(student, record, name).answer
        if before and before != now:
            student.left += [one.id for one in self._ledger.about(name, "mark", before)]
        student.answers[name] = now

    def _for_other_answers(self, seat: Seat) -> list[Entry]:
        """The marks that stood for what this student had before."""
        ledger, name, by_answer = self._ledger, self.asked.name, defaultdict(list)
        left = filter(None, map(ledger.entries.get, seat.left))
        for one in {e.id: e for e in [*left, *ledger.about(name, "mark", seat.student)]}.values():
            if one.question == name and one.answer != seat.answer:
                by_answer[one.answer].append(one)
        return [mark for entries in by_answer.values() for mark in _on_page(entries).marks]

    def _waits(self, seat: Seat, lapsed: Entry) -> bool:
        """What was given to an answer that has changed is neither kept nor dropped unasked. Only a
        new written answer needs no asking, since it waits for a mark anyway."""
        is_new = lapsed.answer != seat.answer and not seat.has_work_of(lapsed)
        is_empty = self.total(lapsed, 0) is None and not lapsed.text.strip()
        return not is_empty and not (is_new and self.asked.is_manual)

    def _chosen(self, found: Standing, on_page: list[float]) -> list[float | None] | None:
        """[the typed mark that was chosen], or [None] for the page's. A choice lapses when any of
        the marks changes."""
        among = [*sorted({points for _, points in found.typed}), None, *sorted(set(on_page))]
        chosen = {one.points for one in found.choices if one.context == among}
        return list(chosen) if found.typed and len(chosen) == 1 else None
