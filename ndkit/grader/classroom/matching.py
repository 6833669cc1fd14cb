"""Finding a student's rows in a gradebook. All that is known of them comes from a file's name, so
a row is taken only where no other fits, and an id only where the name agrees with it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ndkit.grader.classroom.roster import Student


class Person(NamedTuple):
    """A row of the gradebook."""

    id: str
    name: str
    others: list[str]  # whatever else a teacher might call their file: a login or an address
    alias: str = ""  # what Moodle's blind marking calls everyone, such as Participant
    groups: tuple[str, ...] = ()  # the cells that may be their team's name


class Matcher:
    def __init__(self, people: Sequence[Person], has_group_column: bool) -> None:
        self.people, self._has_group_column = people, has_group_column
        self._ids, self._names = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
        self._teams = defaultdict[str, dict[tuple[int, str], set[int]]](dict)
        for row, person in enumerate(people):
            self._ids[person.id].add(row)
            for name in [person.name, person.id, *person.others]:
                for spelling in _spellings(name):
                    self._names[spelling].add(row)
            for team in enumerate(person.groups):
                self._teams[_joined(_words(team[1]))].setdefault(team, set()).add(row)

    def rows_of(self, student: Student) -> set[int]:
        """The student's row, or a team's rows, or none."""
        if student.id and not student.shares_id:
            own = {row for row in self._ids[student.id] if _agrees(student.name, self.people[row])}
            return _single(own) or self._team(student)
        return self._team(student) or self._named(student.name)

    def rows_typed(self, text: str) -> set[int]:
        """The rows that the teacher named, with semicolons between them. All must be found."""
        names = [name.strip().lstrip("'") for name in text.split(";") if name.strip()]
        rows = [_single(self._ids[name]) or self._named(name) for name in names]
        return set().union(*rows) if all(rows) else set()

    def _named(self, name: str) -> set[int]:
        return _single({row for spelling in _spellings(name) for row in self._names[spelling]})

    def _team(self, student: Student) -> set[int]:
        """Moodle names a team's folder with the group's name, less some of its punctuation. The id
        there is the group's, and has nothing to do with the participant of the same number."""
        spelling = _joined(_words(student.name))
        if not spelling or not (student.is_moodles or self._has_group_column):
            return set()
        teams = self._teams[spelling]
        exact = [
            rows for (_, name), rows in teams.items() if _spaced(name) == _spaced(student.name)
        ]
        fitting = exact or list(teams.values())
        return fitting[0] if len(fitting) == 1 else set()


def _single(rows: set[int]) -> set[int]:
    return rows if len(rows) == 1 else set()


def _spaced(name: str) -> list[str]:
    return unicodedata.normalize("NFC", name).replace("_", " ").split()


def _words(name: str) -> list[str]:
    """Vowel signs and accents count as letters."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return "".join(one if unicodedata.category(one)[0] in "LMN" else " " for one in name).split()


def _joined(words: list[str]) -> str:
    """Without spaces, except between numbers: 1.11 is not 11.1."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def _spellings(name: str) -> set[str]:
    """Without punctuation, with the surname at either end."""
    words = _words(name)
    turns = range(len(words)) if not any(map(str.isdigit, name)) else [0]
    return {_joined(words[turn:] + words[:turn]) for turn in turns} - {""}


def _agrees(name: str, person: Person) -> bool:
    """Whether a file's name could have been made from this person's. Canvas runs the words together
    in an order of its own, and may drop letters that are not ASCII. Moodle may add a login."""
    mine = "".join(_words(name))
    for other in filter(None, [person.name, person.alias]):
        theirs = "".join(_words(other))
        plain = theirs.encode("ascii", "ignore").decode()
        if re.sub(r"\D", "", mine) == re.sub(r"\D", "", theirs) and sorted(mine) in (
            sorted(theirs),
            sorted(plain),
        ):
            return True
        if (
            len(_words(other)) > 1
            and f" {' '.join(_words(other))} " in f" {' '.join(_words(name))} "
        ):
            return True
    return False
