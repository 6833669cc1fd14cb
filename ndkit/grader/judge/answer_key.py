"""A question's answer key: its cases, with what the solution and each known mistake gave for them.
The student's copy holds the visible cases alone, as data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ndkit.errors import FormatError
from ndkit.grader.judge import criteria
from ndkit.grader.judge.calling import Outcome, Plan
from ndkit.grader.judge.plain_data import from_json, to_json

VERSION = 1
SUFFIX = ".checks.json"
ANSWER_SEED = 10_000  # a random answer's draws are not the solution's, even if its code is


@dataclass
class Case:
    args: list[Any]
    visible: bool
    expected: Outcome
    mistakes: Sequence[Outcome]


@dataclass
class Key:
    name: str
    points: float
    parameters: list[str]
    check: criteria.Check
    forbid: list[str]
    gpus: int
    hints: list[str]
    mistakes: list[tuple[str, str]]  # name and advice
    cases: list[Case] = field(default_factory=list)
    hidden: int = 0  # how many more cases run at grading
    own: list[str] = field(default_factory=list)  # properties that are checked at grading only

    @property
    def plan(self) -> Plan:
        return Plan(self.forbid, self.gpus, **self.check.plan())


def dumps(keys: Sequence[Key]) -> str:
    """The student's copy of `keys`."""
    questions = [vars(key) | _stored_parts(key) for key in keys]
    lines = ",\n".join(json.dumps(question, separators=(",", ":")) for question in questions)
    return f'{{"version": {VERSION}, "questions": [\n{lines}\n]}}\n'


def _stored_parts(key: Key) -> dict[str, Any]:
    def stored(outcome: Outcome) -> Any:
        return to_json([outcome.value, outcome.changed, outcome.problem, outcome.message])

    cases = [
        [to_json(case.args), stored(case.expected), *map(stored, case.mistakes)]
        for case in key.cases
        if case.visible
    ]
    return {"check": criteria.settings(key.check), "cases": cases}


def load(path: Path) -> dict[str, Key]:
    """Read a student's copy."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise FormatError(f"{path} was made by a newer ndkit. Upgrade ndkit to use it.")
        return {question["name"]: _key(question) for question in stored["questions"]}
    except (ValueError, TypeError, KeyError) as error:
        raise FormatError(f"{path} is damaged ({error}). Get a fresh copy of it.") from None


def _key(stored: dict[str, Any]) -> Key:
    cases = [
        Case(args, True, Outcome(*expected), [Outcome(*mistake) for mistake in mistakes])
        for args, expected, *mistakes in from_json(stored["cases"])
    ]
    stored.update(check=criteria.from_settings(**stored["check"]), cases=cases)
    return Key(**stored)
