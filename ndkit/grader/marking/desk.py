"""What the marking page asks for and sends, as plain data."""

import re
import time
from collections import defaultdict
from dataclasses import asdict
from html import escape
from pathlib import Path
from typing import Any

from ndkit.errors import MXNetError
from ndkit.grader.classroom import digests, writings
from ndkit.grader.classroom.ledger import START, Entry, Ledger, latest
from ndkit.grader.classroom.sheet import Asked
from ndkit.grader.classroom.standing import WHOLE, Rubric, Standing
from ndkit.grader.marking.classes import Graded, Member
from ndkit.grader.notebook import Cell

_HISTORY = 8
Seated = list[tuple[Member, Standing]]


class Desk:
    def __init__(self, folder: Path, marker: str, hides_names: bool) -> None:
        self.marker, self.hides_names = marker, hides_names
        self._graded, self._ledger = Graded(folder), Ledger(folder)
        self._groups: dict[str, dict[str, Seated]] = {}  # by question, once it has been asked for
        self._revision = 0

    def refresh(self) -> None:
        """Take in other markers' entries, a new grading and a saved marks.csv."""
        is_stale = self._graded.is_stale
        if is_stale:
            self._graded = Graded(self._graded.folder)
        if self._ledger.refresh() or is_stale:
            self._groups, self._revision = {}, self._revision + 1

    def view(self, question: str, hide: bool, known: str = "") -> dict[str, Any] | None:
        """All but the answers themselves. None if the `known` revision is still the latest."""
        graded, hide = self._graded, hide or self.hides_names
        if question not in graded.asked:
            question = next(iter([*graded.sheet.written, *graded.asked.values()])).name
        revision = f"{self._revision} {question} {hide}"
        if known == revision:
            return None
        rubric = Rubric(self._ledger, graded.asked[question])
        groups = [self._group(rubric, *pair, hide) for pair in self._grouped(question).items()]
        groups.sort(key=lambda one: one["students"][0]["name"].casefold())
        items = [
            {
                "item": item,
                "versions": list(map(_plain, versions)),
                "isDisputed": rubric.is_disputed(item),
            }
            for item, versions in rubric.items.items()
            if rubric.item(item) or rubric.is_disputed(item)
        ]
        return {
            "revision": revision,
            "exercise": graded.sheet.name,
            "marker": self.marker,
            "isHidden": hide,
            "isAlwaysHidden": self.hides_names,
            "questions": list(map(self._progress, graded.asked)),
            "question": asdict(graded.asked[question]) | {"start": rubric.start(None)},
            "items": [one for one in items if one["item"] != START],
            "start": next((one for one in items if one["item"] == START), None),
            "groups": groups,
        }

    def answer(self, question: str, student: str, hide: bool) -> str:
        """As HTML, in which all of the student's has been cleaned."""
        member = self._graded.members.get(student)
        if not member or question not in self._graded.asked:
            raise MXNetError("That answer is no longer in the class. Reload the page.")
        record = self._graded.record(member.student)
        answer, is_whole = record.answers.get(question), question == WHOLE
        warnings = [
            record.reason,
            *(text for name, text in record.doubts if is_whole or name == question),
        ]
        warnings += [f"{question} {answer.obstacle}"] if answer and answer.obstacle else []
        warnings += record.stops if is_whole else []
        words = "".join(f'<p class="warning">{escape(text)}</p>' for text in warnings if text)
        if is_whole:
            body = writings.as_html(
                [Cell(*cell) for cell in record.cells], {}, 10 * writings.CHARACTERS
            )
        elif answer:
            body = (
                writings.as_html([Cell("code", record.typed.get(question, ""))], {}) + answer.html
            )
        else:
            body = record.written[question].html if question in record.written else ""
        page = words + (body or '<p class="quiet">No answer was found.</p>')
        if hide or self.hides_names:  # a file's name often has its owner's
            named = [name for name in (record.notebook, member.student.name) if len(name) > 3]
            names = "|".join(re.escape(escape(name)) for name in named) or "(?!)"
            page = re.sub(r">[^<]+", lambda text: re.sub(rf"(?i)\b({names})\b", "…", text[0]), page)
        return page

    def save(self, given: Any) -> None:
        try:
            entry = Entry.checked(given | {"marker": self.marker, "time": time.time()})
        except (ValueError, TypeError, AttributeError) as error:
            raise MXNetError(f"That could not be saved: {error}.") from None
        if self._ledger.add(entry):
            self._groups.pop(entry.question, None)
            self._revision += 1

    def _grouped(self, question: str) -> dict[str, Seated]:
        """Equal answers together, unless one has been set apart."""
        if question not in self._groups:
            rubric, groups = Rubric(self._ledger, self._graded.asked[question]), defaultdict(list)
            for member in self._graded.members.values():
                seat = member.seats[question]
                found = rubric.standing(seat, member.typed.marks.get(question))
                key = seat.student if found.is_apart else seat.answer
                if found.is_stale:
                    key = digests.of(seat.answer, [one.id for one in found.marks])
                groups[key].append((member, found))
            self._groups[question] = dict(groups)
        return self._groups[question]

    def _state(self, question: str, seated: Seated) -> str:
        """ "disputed", "marked", "waiting", or "automatic" if no one need look at it."""
        if any(found.problem for _, found in seated):
            return "disputed"
        asked = self._graded.asked[question]
        if all(found.points is not None for _, found in seated):
            return "marked"
        waits = (self._waits(member, asked) for member, found in seated if found.points is None)
        return "waiting" if any(waits) else "automatic"

    def _waits(self, member: Member, asked: Asked) -> bool:
        """For a student with no mark for it. A score for the whole work settles it too."""
        is_needed = (asked.is_manual and asked.points) or asked.name in member.ungraded
        if not is_needed and asked.name not in member.flagged:
            return False
        rubric = Rubric(self._ledger, self._graded.asked[WHOLE])
        whole = rubric.standing(member.seats[WHOLE], member.typed.marks.get(WHOLE))
        is_accepted = member.is_confirmed or whole.is_confirmed
        return whole.points is None and bool(is_needed or not is_accepted)

    def _progress(self, question: str) -> dict[str, Any]:
        counts = dict.fromkeys(["disputed", "marked", "waiting", "automatic"], 0)
        for seated in self._grouped(question).values():
            counts[self._state(question, seated)] += len(seated)
        return {"name": question, **counts}

    def _group(self, rubric: Rubric, key: str, seated: Seated, hide: bool) -> dict[str, Any]:
        question = rubric.asked.name
        seat, is_apart = seated[0][0].seats[question], seated[0][1].is_apart
        history = {one.id: one for _, found in seated for one in found.history}
        standing = {one.id: one for _, found in seated for one in found.marks}

        def shown(mark: Entry) -> dict[str, Any]:
            return _plain(mark) | {"total": rubric.total(mark, seat.automatic)}

        students = [self._student(member, found, question, hide) for member, found in seated]
        return {
            "key": key,
            "answer": seat.answer,
            "automatic": seat.automatic,
            "isApart": is_apart,
            "state": self._state(question, seated),
            "students": sorted(students, key=lambda one: one["name"].casefold()),
            "marks": [shown(one) for one in sorted(standing.values(), key=lambda one: one.time)],
            "earlier": [shown(one) for one in history.values() if one.id not in standing][
                -_HISTORY:
            ],
        }

    def _student(
        self, member: Member, found: Standing, question: str, hide: bool
    ) -> dict[str, Any]:
        seat = member.seats[question]
        own = self._ledger.about(question, "mark", seat.student)
        apart = latest(one for one in own if one.is_apart and one.answer == seat.answer)
        comment = member.typed.comments.get("" if question == WHOLE else question, "")
        return {
            "key": seat.student,
            "work": seat.work,
            "name": f"Student {digests.of(self._graded.sheet.name, seat.student)[:5]}"
            if hide
            else member.student.label,
            "points": found.points,
            "problem": found.problem,
            "typed": found.typed,
            "typedComments": [
                text
                for text in [comment, *found.comments]
                if text and all(text != one.text for one in found.marks)
            ],
            "merged": [one.id for one in found.merged],
            "choices": [one.id for one in found.choices],
            "apart": [one.id for one in apart],
        }


def _plain(entry: Entry) -> dict[str, Any]:
    names = "id marker text points items answer is_removed is_confirmed context".split()
    return {name: getattr(entry, name) for name in names}
