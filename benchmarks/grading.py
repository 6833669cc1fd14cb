"""Grading a class, beside nbgrader on the same answers.

    python benchmarks/grading.py [peer|scaling] [--nbgrader PATH] [--small 30] [--large 300]

nbgrader needs an environment of its own, with ipykernel and NumPy; PATH is its program.
It takes minutes on a class of 30.

Every student hands in the convolution exercise, with a comment that makes the notebook unique.
Every third has a flipped kernel. nbgrader gets the same cells as solution cells, and for each
question a test cell that runs ndkit's own cases, visible and hidden, from a pickle. The two must
agree on every score. Each tool is timed once, as a command, from start to finish: `ndkit grade`
with its defaults, which includes the confinement's trial, feedback pages and the report, and
`nbgrader autograde`, which includes none of those. ndkit is also timed under each other confinement
that works here and, as nbgrader grades one student at a time, with `--jobs 1`.

Memory is the peak of the resident memory of the command and its children, sampled every 0.2 s.
"""

import argparse
import csv
import os
import pickle
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import psutil
from timing import machine

from ndkit.grader.exercise import Exercise
from ndkit.grader.sandbox import trial
from ndkit.grader.sandbox.process import Limits

EXERCISE = Exercise(Path(__file__).parents[1] / "exercises" / "convolution")
TEST = """import pickle
for args, expected in pickle.load(open("cases.pkl", "rb"))["{name}"]:
    np.testing.assert_allclose({name}(*args), expected, rtol=1e-4, atol=1e-6)"""


def timed(*command, cwd=None):
    """A command's seconds, and its peak megabytes."""
    start, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    path = os.pathsep.join([str(Path(command[0]).parent), os.environ["PATH"]])
    options = {"cwd": cwd, "stdout": quiet, "stderr": quiet, "env": os.environ | {"PATH": path}}
    process = psutil.Popen(list(map(str, command)), **options)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            process.wait(0.2)
    if process.wait():
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    return time.perf_counter() - start, peak / 2**20


def hand_in(notebook, number, path):
    """Write student `number`'s copy of a notebook, with the solutions in its answer cells."""
    notebook = nbformat.from_dict(notebook)
    for key in EXERCISE.keys:
        answer = next(cell.source for cell in EXERCISE.cells if f"def {key.name}(" in cell.source)
        if number % 3 == 0:
            answer = answer.replace("] * kernel)", "] * kernel[::-1, ::-1])")
        cell = next(cell for cell in notebook.cells if f"def {key.name}(" in cell.source)
        cell.source = f"# student {number}\n{answer}"
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def scores(path, student):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[student]: float(row["score"]) for row in csv.DictReader(file)}


def run_ndkit(root, size, *options):
    master = nbformat.read(EXERCISE.master, as_version=4)
    for number in range(size):
        hand_in(master, number, root / "in" / f"student-{number}.ipynb")
    command = [sys.executable, "-m", "ndkit", "grade", EXERCISE.folder, root / "in"]
    seconds, megabytes = timed(*command, "--out", root / "out", *options)
    return seconds, megabytes, scores(root / "out" / "grades.csv", "student")


def nbgrader_source():
    """The master, with nbgrader's metadata, and a test in place of each `check`."""
    notebook = nbformat.read(EXERCISE.master, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if "=== BEGIN" not in cell.source]
    for cell in notebook.cells:
        cell.source = cell.source.replace("from ndkit.grader import check, hint", "")
        marks = {"grade_id": cell.id, "schema_version": 3, "task": False}
        for key in EXERCISE.keys:
            if f"def {key.name}(" in cell.source:
                cell.metadata.nbgrader = marks | {"solution": True, "grade": False, "locked": False}
            elif cell.source == f"check({key.name})":
                cell.source = TEST.format(name=key.name)
                cell.metadata.nbgrader = marks | {"solution": False, "grade": True, "locked": True}
                cell.metadata.nbgrader["points"] = key.points
    return notebook


def run_nbgrader(program, root, size):
    source = root / "source" / "task"
    source.mkdir(parents=True)
    nbformat.write(nbgrader_source(), source / "task.ipynb")
    cases = {key.name: [(c.args, c.expected.value) for c in key.cases] for key in EXERCISE.keys}
    (source / "cases.pkl").write_bytes(pickle.dumps(cases))
    timed(program, "generate_assignment", "task", cwd=root)
    released = nbformat.read(root / "release" / "task" / "task.ipynb", as_version=4)
    for number in range(size):
        hand_in(released, number, root / "submitted" / f"student-{number}" / "task" / "task.ipynb")
    seconds, _ = timed(program, "autograde", "task", cwd=root)
    timed(program, "export", cwd=root)
    return seconds, scores(root / "grades.csv", "student_id")


def peer(root, options):
    program = shutil.which(options.nbgrader) or sys.exit("Give nbgrader's path with --nbgrader.")
    theirs, their_scores = run_nbgrader(Path(program).absolute(), root / "nbgrader", options.small)
    print(f"A class of {options.small}: nbgrader {theirs:.1f} s")
    levels = [level for level in trial.USUAL if not trial.problem(Limits(isolation=level))]
    ways = [[], *(["--isolation", level] for level in levels[1:]), ["--jobs", "1"]]
    for number, way in enumerate(ways):
        ours, _, our_scores = run_ndkit(root / str(number), options.small, *way)
        assert our_scores == their_scores and len(set(our_scores.values())) == 2
        name = " ".join(way) or f"by default ({levels[0]})"
        print(f"ndkit {name}: {ours:.1f} s, {theirs / ours:.1f}x")


def scaling(root, options):
    small, little, _ = run_ndkit(root / "small", options.small)
    large, much, graded = run_ndkit(root / "large", options.large)
    assert len(graded) == options.large
    what = f"{options.large} against {options.small}"
    figures = f"{large:.1f} s against {small:.1f} s, {large / small:.1f}x"
    print(f"Time, {what}: {figures}")
    figures = f"{much:.0f} MB against {little:.0f} MB"
    print(f"Memory, {what}: {figures}")


if __name__ == "__main__":
    parts = {"peer": peer, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--nbgrader", default="nbgrader")
    parser.add_argument("--small", type=int, default=30)
    parser.add_argument("--large", type=int, default=300)
    options = parser.parse_args()
    print(machine())
    with TemporaryDirectory() as folder:
        for name in [options.part] if options.part else parts:
            parts[name](Path(folder), options)
