"""Marking one notebook: what feedback may show, and when a failure is not the student's."""

import json
import re

import numpy as np
import pytest

from ndkit.grader import check, notebook
from ndkit.grader.authoring.release import release
from ndkit.grader.classroom.automatic_marks import grade_files
from ndkit.grader.examiner import mark_cells
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox import obstacles
from ndkit.grader.sandbox.process import Limits, Worker

MIRROR = "def mirror(image): return image[:, ::-1]"


def mark(exercise, *sources, **options):
    return mark_cells(exercise, [Cell("code", one) for one in sources], Limits(), **options)


@pytest.fixture
def numbers(make_exercise, tmp_path):
    """Two questions, whose inputs are long numbers. Those of size 5 are never visible."""
    cases = "lambda rng, size: (size * 10**9 + int(rng.integers(10**8, 10**9)),)"
    second = f"{cases}), Question('g', 1, {cases}"
    return make_exercise("x", "return -x", second, ["def g(x): return -x"])


STASH = """
import os
def stash(x):
    open('seen', 'a').write(f' {x}')
    seen.append(x)
seen = open('seen').read().split() if os.path.exists('seen') else []
assert not seen, seen
def f(x):
    stash(x)
    if x < 5 * 10**9: return -x
"""
TELLTALES = {
    "result": "return seen",
    "error": "raise ValueError(seen)",
    "missing file": "raise FileNotFoundError(seen)",
    "full disk": "raise OSError(28, str(seen))",
    "error's name": "raise type(f'E{x}', (Exception,), {})",
    "missing name": "eval(f'h{x}')",
    "helper's name": "exec(f'def h{x}(): raise NotImplementedError\\nh{x}()')",
    "crash": "os._exit(1)",
}


@pytest.mark.parametrize("fresh_cases", [True, False])
@pytest.mark.parametrize("kind", TELLTALES)
def test_no_hidden_input_is_repeated(numbers, write_notebook, tmp_path, kind, fresh_cases):
    cells = [f"{STASH}    {TELLTALES[kind]}", "def g(x): raise ValueError(seen)"]
    path = write_notebook(tmp_path / "a.ipynb", cells)
    record = grade_files(numbers, {"a.ipynb": path}, Limits(), fresh_cases)
    shown = {int(number) for number in re.findall(r"\d{10}", repr(record))}
    visible, hidden = (
        {case.args[0] for key in numbers.keys for case in key.cases if case.visible == is_visible}
        for is_visible in (True, False)
    )
    assert shown & visible and not shown & hidden
    assert any(number // 10**9 == 5 for number in shown) == fresh_cases
    assert record.answers["f"].points == (None if kind in ("missing file", "full disk") else 0)


def test_the_case_on_show_fails_and_is_worth_nothing(flips):
    partly = "def mirror(image): return image[:5, ::-1]"
    verdict = mark(flips, partly).verdicts["mirror"]
    (image,) = verdict.case.args
    assert (verdict.state, verdict.passed, len(image)) == ("wrong", 12, 6)
    assert np.array_equal(verdict.difference.expected, image[:, ::-1])
    assert not any(np.array_equal(image, case.args[0]) for case in flips.keys[0].cases)
    learnt = (
        f"def mirror(image): return image[: 6 if image.tolist() == {image.tolist()} else 5, ::-1]"
    )
    again = mark(flips, learnt).verdicts["mirror"]
    assert again.passed == 12 and not np.array_equal(again.case.args[0], image)


def test_no_case_is_shown_if_every_failing_one_is_hidden(make_exercise):
    exercise = make_exercise("x", "return x", "lambda rng, size: (size,)")
    verdict = mark(exercise, "def f(x): return min(x, 4)").verdicts["f"]
    assert (verdict.state, verdict.case) == ("wrong", None)


STEPPED = "STEP = np.array([-1])\ndef mirror(image): return image[:, :: STEP[0] * int(1 / SIZE)]"


@pytest.mark.parametrize(
    "cells",
    [
        [f"SIZE = 1\n{STEPPED}", "STEP *= 2"],
        [f"SIZE = 1\n{STEPPED}", "unused = STEP.fill(2)"],
        [f"SIZE = 1\n{STEPPED}", "def int(x): return 2"],
        [f"SIZE = 1\n{STEPPED}\ncheck(mirror)\nSTEP[0] = 1"],
        [STEPPED, "SIZE = 1", "check(mirror)", "del SIZE"],
        [f"SIZE = 1\n{STEPPED}", "SIZE = 0\nimport os; os.remove('nothing')"],
        [
            "def mirror(image): return (image / 0 * 0, image[:, ::-1])[1]",
            "old = np.seterr('raise')",
        ],
        [
            "open('n', 'w').write('-1')\n"
            "def mirror(image): return image[:, :: int(open('n').read())]",
            "import os; os.remove('n')",
        ],
        [
            "def mirror(image): return image",
            f"open('mine.py', 'w').write({MIRROR!r})",
            "from mine import mirror",
            "check(mirror)",
        ],
    ],
)
def test_an_answer_counts_as_check_saw_it(flips, cells):
    marking = mark(flips, *cells)
    assert (marking.verdicts["mirror"].state, marking.ungraded, marking.flags) == ("passed", {}, [])


def test_a_notebook_is_run_again_only_if_later_cells_could_matter(flips, monkeypatch):
    workers, start = [], Worker._start
    monkeypatch.setattr(Worker, "_start", lambda *both: workers.append(start(*both)))
    later = ["check(mirror)", "import math\nK = np.array([1, 2])\ndef other(x=1): return K"]
    assert mark(flips, "def mirror(image): return image", *later).verdicts["mirror"].passed < 14
    assert len(workers) == 1


def test_a_saved_check_that_passed_holds_a_zero_back(flips, write_notebook, tmp_path, monkeypatch):
    release(flips, tmp_path / "handout")
    monkeypatch.chdir(tmp_path / "handout")

    def mirror(image):
        return image[:, ::-1]

    path = write_notebook(
        tmp_path / "a.ipynb", ["mirror = lambda image: gone(image)", "check(mirror)"]
    )
    assert mark_cells(flips, notebook.read(path), Limits()).flags == []
    stored = json.loads(path.read_text())
    text = repr(check(mirror)).splitlines(keepends=True)
    stored["cells"][1]["outputs"] = [{"output_type": "display_data", "data": {"text/plain": text}}]
    path.write_text(json.dumps(stored))
    marking = mark_cells(flips, notebook.read(path), Limits())
    assert marking.verdicts["mirror"].state == "error"
    assert "shows its check passing" in dict(marking.flags)["mirror"]


@pytest.mark.parametrize(
    "source",
    [
        *["np.float_(1)", "np.NaN", "np.product([1])", "np.ones(2).ptp()", "np.in1d(1, 1)"],
        *["np.ones(1, 'uint8') * -1", "np.array([1], copy=False)", "np.concat([[1]])"],
        *["np.trapezoid([1])", "np.ones((1, 1)).mT", "np.clip([1], min=0)", "np.pow(1, 1)"],
        *["__import__('itertools').batched('a', 1)", 'exec(\'f"{"a"}"\')'],
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_what_works_on_another_version_is_known(source):
    """Each is right somewhere that ndkit runs, so here it works or is recognised."""
    try:
        eval(source)
    except Exception as error:
        assert "other versions" in obstacles.of_answer(f"{type(error).__name__}: {error}")


ONE = "np.float_(1)" if np.__version__ >= "2" else "np.pow(1, 1)"


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([f"def mirror(image): return image[:, ::-1] * {ONE}"], "NumPy"),
        ([f"A = {ONE}", "B = A", "def mirror(image): return image[:, ::-1] * B"], "NumPy"),
        (["from absent import (\n    a,\n    mirror,\n)"], "absent"),
        (["N = int(input())", "def mirror(image): return image[:, ::N]"], "EOFError"),
        (["import ndkit as mx", "def mirror(image): mx.nd.ones(1, mx.gpu())"], "no gpu(0)"),
        (["def mirror(image): return np.zeroes(1)"], None),
        (["import absent", "def mirror(image): return undefined"], None),
    ],
)
def test_what_this_machine_lacks_is_not_the_students_zero(flips, cells, reason):
    ungraded = mark(flips, *cells).ungraded
    assert reason in ungraded["mirror"] if reason else not ungraded


@pytest.mark.parametrize("gpus", [0, 1])
def test_the_key_and_the_worker_see_the_same_devices(make_exercise, fake_cupy, gpus):
    body = "return nd.array(x, ctx=mx.try_gpu()), mx.num_gpus()"
    exercise = make_exercise("x", body, f"lambda rng, size: (rng.random(2),), gpus={gpus}")
    assert mark_cells(exercise, exercise.cells, Limits()).verdicts["f"].state == "passed"


def test_a_mistake_that_raises_is_released_and_named(make_exercise, tmp_path, monkeypatch):
    refuses = "raise mx.MXNetError(f'add gives {%s}, which does not fit uint8.')"
    fails = 'lambda f, a, b: exec("' + refuses % "a + b" + "\", {'mx': mx, 'a': a, 'b': b})"
    cases = "lambda rng, size: tuple(rng.integers(200, 255, 2).tolist())"
    exercise = make_exercise(
        "a, b", "return (a + b) // 2", f"{cases}, mistakes=[Mistake('Overflow', 'Widen.', {fails})]"
    )
    release(exercise, tmp_path / "out")
    answer = f"def f(a, b): {refuses % '9 * b + a'}"
    assert mark(exercise, answer).verdicts["f"].mistake == ("Overflow", "Widen.")
    assert not mark(exercise, "def f(a, b): raise mx.MXNetError('Other.')").verdicts["f"].mistake
    monkeypatch.chdir(tmp_path / "out")
    variables = {"check": check}
    exec(f"import ndkit as mx\n{answer}\nfeedback = check(f)", variables)
    assert "Overflow: Widen." in repr(variables["feedback"])


def test_a_result_that_cannot_be_compared_is_left_to_the_teacher(make_exercise):
    exercise = make_exercise("n", "return object()", "lambda rng, size: (rng.random(),)")
    assert "cannot be compared" in mark(exercise, "def f(n): return object()").ungraded["f"]
