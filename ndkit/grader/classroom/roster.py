"""The class, as all the runs so far have seen it. A run may be given only a few late notebooks, so
a student stays in it until their file is renamed or the teacher takes them out."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ndkit.errors import FormatError, MXNetError
from ndkit.grader.classroom import digests
from ndkit.grader.classroom.records import VERSION
from ndkit.grader.classroom.sheet import Sheet
from ndkit.grader.classroom.stamps import Version
from ndkit.grader.classroom.submissions import Submission, Who
from ndkit.grader.exercise import Exercise


@dataclass
class Student:
    name: str
    id: str = ""
    is_moodles: bool = False
    late: bool = False
    source: str = ""  # the folder or zip that their present work came from
    contents: list[str] = field(default_factory=list)  # digests of their files; the present last
    record: str = ""  # its file's name
    master: str = ""  # a digest of the exercise as it was when they were graded
    stamp: str = ""  # a copy of their row's in marks.csv, in case that is lost
    versions: dict[str, Version] = field(default_factory=dict)  # by code: all that were shown
    first_release: dict[str, Any] = field(default_factory=dict)  # until their files are seen again
    label: str = ""  # the name, with the id if another student has the same one
    shares_id: bool = False  # with another name, so that the number is no id
    upload: str = ""  # see Submission
    key: str = ""  # by which the marking page knows them, whatever their file is called later
    answers: dict[str, str] = field(default_factory=dict)  # by question: the digest, as last graded
    left: list[str] = field(default_factory=list)  # marks that their answers had when they changed
    cells: list[str] = field(default_factory=list)  # digests of all that their row in marks.csv had

    def __post_init__(self) -> None:
        self.key = self.key or digests.of(self.who)[:16]

    @property
    def who(self) -> Who:
        return self.name, self.id


@dataclass
class Roster:
    students: dict[Who, Student] = field(default_factory=dict)
    renamed: dict[Who, Who] = field(default_factory=dict)  # in this run: new to old
    late: float = 0  # the share that late work loses

    @staticmethod
    def load(path: Path, exercise: Exercise | Sheet) -> "Roster":
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > VERSION:
                raise FormatError(f"{path} is from a newer ndkit. Upgrade ndkit to read it.")
            students = [Student(**one) for one in stored["students"]]
            for one in students:
                versions: dict[str, Any] = one.versions
                one.versions = {code: Version(**parts) for code, parts in versions.items()}
            name, questions, late = (
                stored["exercise"],
                stored["questions"],
                float(stored.get("late", 0)),
            )
        except (ValueError, TypeError, KeyError, AttributeError):
            raise FormatError(
                f"{path} is damaged. Delete it, and grade all the submissions again."
            ) from None
        check_exercise(exercise, name, questions, path.parents[1])
        return Roster({one.who: one for one in students}, late=late)

    def save(self, path: Path, exercise: Exercise | Sheet) -> None:
        stored = {
            "version": VERSION,
            "exercise": exercise.name,
            "questions": [question.name for question in exercise.all_questions],
            "late": self.late,
            "students": [asdict(one) for one in self.students.values()],
        }
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(stored), encoding="utf-8")

    def forget(self, labels: Collection[str]) -> dict[str, Who | None]:
        """Take students out, and say who each was. One who has already gone does no harm."""
        by_label = {one.label: who for who, one in self.students.items()}
        gone = {label: by_label.get(label) for label in labels}
        for who in filter(None, gone.values()):
            del self.students[who]
        return gone

    def take_in(
        self, found: Mapping[Who, Submission], contents: Mapping[Who, str], source: str
    ) -> list[str]:
        """Add what a run found in `source`, and return notes on what has changed. Going back to
        the class's download does not undo a later hand-in from elsewhere."""
        lists = defaultdict(list)
        self.renamed = self._renames(contents, source)
        for new, old in self.renamed.items():
            self.students[new] = student = self.students.pop(old)
            student.name, student.id = new
            lists["Renamed, with the same work and marks"].append(f"{student.label} to {new[0]}")
        keys = {one.key for one in self.students.values()}
        for who, submission in found.items():
            if who not in self.students:
                self.students[who] = student = Student(*who)
                while student.key in keys:  # someone who was renamed has had this name
                    student.key = digests.of(student.key)[:16]
            student, content = self.students[who], contents[who]
            is_superseded = content in student.contents[:-1] or (student.contents and not content)
            if is_superseded and student.source != source:
                where = f"{student.label} ({student.source})"
                lists["Their later work counts, unless you --forget it"].append(where)
                continue
            if student.contents and student.contents[-1] != content:
                lists["Handed in again"].append(student.label)
            student.contents = [one for one in student.contents if one != content] + [content]
            student.source, student.late = source, submission.late
            student.is_moodles, student.upload = submission.is_moodles, submission.upload
        self._label()
        return [f"{what}: {'; '.join(who)}." for what, who in lists.items()]

    def _renames(self, contents: Mapping[Who, str], source: str) -> dict[Who, Who]:
        """A new name with the very files of one that has gone, while most of its classmates are
        still there. Among a few late files, that would more likely be a copy by someone else."""
        gone, come = defaultdict(list), defaultdict(list)
        for who, one in self.students.items():
            if who not in contents and one.contents:
                gone[one.contents[-1]].append(who)
        for who, content in contents.items():
            if who not in self.students and content:
                come[content].append(who)
        pairs = {}
        for content, names in come.items():
            if len(names) == len(gone[content]) == 1 and "" in (names[0][1], gone[content][0][1]):
                pairs[names[0]] = gone[content][0]
            by_id = {who[1]: who for who in gone[content] if who[1]}
            counts = Counter(id for _, id in names)
            pairs |= {
                who: by_id[who[1]] for who in names if counts[who[1]] == 1 and who[1] in by_id
            }
        sources = Counter(one.source for one in self.students.values())
        here = Counter(one.source for who, one in self.students.items() if who in contents)
        moved = Counter(self.students[who].source for who in pairs.values())

        def is_seen_again(earlier: str) -> bool:
            is_most = here[earlier] + moved[earlier] > sources[earlier] / 2
            return is_most and (earlier == source or here[earlier] + moved[earlier] > 1)

        return {new: old for new, old in pairs.items() if is_seen_again(self.students[old].source)}

    def _label(self) -> None:
        names = Counter(one.name for one in self.students.values())
        ids = Counter(one.id for one in self.students.values() if not one.is_moodles)
        for one in self.students.values():
            is_plain = not one.id or (one.name and names[one.name] == 1)
            one.label = one.name if is_plain else f"{one.name} ({one.id})".strip()
            one.shares_id = bool(one.id) and not one.is_moodles and ids[one.id] > 1
        order = sorted(self.students.values(), key=lambda one: (one.label.casefold(), one.label))
        self.students = {one.who: one for one in order}


def check_exercise(
    exercise: Exercise | Sheet, name: str, questions: Collection[str], out: Path
) -> None:
    """A master may be renamed, or gain and lose questions, but not both at once."""
    now = {question.name for question in exercise.all_questions}
    if now.isdisjoint(questions) or (name != exercise.name and now != set(questions)):
        raise MXNetError(
            f"{out} holds another exercise's marks: those of {name}. Give each its own --out."
        )
