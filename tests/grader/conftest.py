import csv
import sys
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from ndkit.cli import main
from ndkit.grader.authoring.release import notebook_text
from ndkit.grader.exercise import Exercise
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox import trial
from ndkit.grader.sandbox.process import Limits

IMPORTS = """\
import itertools
import numpy as np
import ndkit as mx
from ndkit import autograd, nd, transforms
"""


@pytest.fixture(scope="session")
def write_notebook():
    """Write cells, each a Cell or the source of a code cell, to a path."""

    def write(path, cells):
        cells = [Cell("code", one, "new") if isinstance(one, str) else one for one in cells]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(notebook_text(cells).encode())
        return path

    return write


@pytest.fixture
def make_exercise(tmp_path, write_notebook):
    """An exercise whose one question is the function `f`, from its parameters, body and options."""

    def make(parameters, body, options, extra_cells=()):
        solution = textwrap.indent(f"### BEGIN SOLUTION\n{body}\n### END SOLUTION", "    ")
        cells = [IMPORTS, f"def f({parameters}):\n{solution}", *extra_cells]
        write_notebook(tmp_path / "master" / "task.ipynb", cells)
        questions = f"from ndkit.grader import *\nQUESTIONS = [Question('f', 2, {options})]"
        (tmp_path / "master" / "questions.py").write_text(IMPORTS + questions)
        return Exercise(tmp_path / "master")

    return make


@pytest.fixture(scope="session")
def ndkit():
    """Run the command, check its exit status, and return what it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def confinement(missing):
    """The level that `grade` chooses here."""
    try:
        return trial.confined(Limits()).isolation
    except trial.UnconfinedError as error:
        missing(str(error))


@pytest.fixture(scope="session")
def usual():
    """The options that `grade` needs on this system."""
    return ["--isolation", "process"] * (sys.platform == "win32")


@pytest.fixture(scope="session")
def read_grades():
    """The rows of the grades.csv in a folder, by student."""

    def read(out):
        with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    return read


@pytest.fixture(scope="session")
def convolution():
    return Exercise(Path(__file__).parents[2] / "exercises" / "convolution")


@pytest.fixture(scope="session")
def flips(tmp_path_factory, ndkit):
    """The exercise that `new-exercise` starts: `mirror` for 2 points, and a written one for 1."""
    folder = tmp_path_factory.mktemp("course") / "flips"
    ndkit("new-exercise", folder)
    return Exercise(folder)
