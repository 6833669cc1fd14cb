"""The course's exercises, with one test for each question wherever a test asks for `question`."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from ndkit.grader.exercise import Exercise
from ndkit.grader.judge.answer_key import ANSWER_SEED, Key
from ndkit.grader.judge.calling import run
from ndkit.grader.judge.verdict import judge

MASTERS = sorted(path.parent for path in Path(__file__).parents[2].glob("exercises/*/questions.py"))


@functools.cache
def only(master, name, seed):
    """The exercise with one question. Its known mistakes go too: they take most of the time that a
    key does, and have no part in a mark."""
    exercise = Exercise(master, seed)
    exercise.questions = [replace(q, mistakes=()) for q in exercise.questions if q.name == name]
    return exercise


@dataclass
class Asked:
    """One question of one master."""

    master: Path
    name: str

    @property
    def exercise(self) -> Exercise:
        return only(self.master, self.name, 0)

    def key(self, seed: int = 0) -> Key:
        return only(self.master, self.name, seed).keys[0]

    @staticmethod
    def fault(answer: Any, key: Key) -> str:
        """What is wrong in the first case that `answer` fails, or "" if it earns the points."""
        for case in key.cases:
            outcome = run(answer, case.args, key.plan, ANSWER_SEED)
            verdict = judge(replace(key, cases=[case]), [outcome])
            if verdict.state != "passed":
                return f"{verdict.state}: {verdict.message}"
        return ""


@pytest.fixture(params=MASTERS, ids=lambda master: master.name)
def exercise(request):
    return Exercise(request.param)


@functools.cache
def every_question():
    return [Asked(master, one.name) for master in MASTERS for one in Exercise(master).questions]


def pytest_generate_tests(metafunc):
    if "question" in metafunc.fixturenames:
        metafunc.parametrize(
            "question", every_question(), ids=lambda one: f"{one.master.name}.{one.name}"
        )
