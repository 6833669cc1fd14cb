"""Starting an exercise, releasing it, and what release refuses."""

import json

import pytest

from ndkit import MXNetError
from ndkit.grader import blanking, examiner, notebook
from ndkit.grader.authoring import release
from ndkit.grader.exercise import Exercise
from ndkit.grader.judge import answer_key
from ndkit.grader.judge.compare import fingerprint
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox.process import Limits

BODY = "return np.sort(x)[::-1].cumsum() * np.ones(len(x))"
CASES = "lambda rng, size: (rng.random(size + 1),)"


def test_a_new_exercise_releases_without_its_secrets(flips, ndkit, tmp_path):
    ndkit("release", flips.folder, "--out", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["flips.checks.json", "flips.ipynb"]
    text = (tmp_path / "flips.ipynb").read_text()
    assert "raise NotImplementedError()" in text
    assert "::-1" not in text and "reads the same" not in text
    stored = answer_key.load(tmp_path / "flips.checks.json")["mirror"]
    visible = [fingerprint(case.args) for case in flips.keys[0].cases if case.visible]
    assert [fingerprint(case.args) for case in stored.cases] == visible
    assert (len(visible), stored.hidden) == (4, 10)


def test_a_picture_pasted_into_a_question_is_handed_out(make_exercise):
    pasted = Cell("markdown", "![](attachment:a.png)", "a", {"a.png": {"image/png": "AAAA"}})
    exercise = make_exercise("x", BODY, CASES, [pasted])
    cells = json.loads(release.notebook_text(exercise.blank.cells))["cells"]
    assert cells[-1]["attachments"] == pasted.attachments


def test_nobodys_work_is_overwritten(flips, ndkit, tmp_path):
    assert "already exists" in ndkit("new-exercise", flips.folder, status=1)
    assert "inside the master" in ndkit("release", flips.folder, "--out", flips.folder, status=1)
    work = release.notebook_text(flips.blank.cells).replace("# YOUR CODE HERE", "x = 1")
    for text in (work, flips.master.read_text()):
        (tmp_path / "flips.ipynb").write_text(text)
        assert "someone's work" in ndkit("release", flips.folder, "--out", tmp_path, status=1)
        assert (tmp_path / "flips.ipynb").read_text() == text


def test_the_seed_changes_hidden_cases_only(flips):
    pairs = zip(flips.keys[0].cases, Exercise(flips.folder, seed=7).keys[0].cases, strict=True)
    for one, other in pairs:
        assert (fingerprint(one.args) == fingerprint(other.args)) == one.visible


def test_every_fault_is_listed_and_nothing_is_written(make_exercise, tmp_path):
    mistakes = "Mistake('Same', '', lambda f, x: f(x)), Mistake('Typo', '', lambda x: x)"
    options = f"{CASES}, forbid=['numpy.sort'], hints=[{BODY[7:]!r}], mistakes=[{mistakes}]"
    exercise = make_exercise("x", BODY, options, [f"# {BODY}\n# BEGIN SOLUTION soon"])
    with pytest.raises(MXNetError) as refusal:
        release.release(exercise, tmp_path / "out")
    for fault in [
        "cell 3: solution text would be released",
        "cell 3: a marker is misspelt",
        "the hints or mistakes of f: solution text",
        "the solution does not earn full marks",
        "'Same' earns full marks",
        "'Typo' does not run",
    ]:
        assert fault in str(refusal.value)
    assert not (tmp_path / "out").exists()


def test_a_blank_version_that_earns_marks_is_refused(make_exercise, tmp_path):
    exercise = make_exercise("x", "return -x", CASES, ["def f(x):\n    return 0 - x"])
    with pytest.raises(MXNetError, match="blank version earns marks"):
        release.release(exercise, tmp_path / "out")


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("return x", "lambda rng, size: (1,)", "every hidden case is also a visible one"),
        ("return x", "lambda rng, size: rng.random(2)", r"write \(x,\)"),
        ("return x", "lambda rng, size: (rng.random(), 1 / 0)", "questions.py, line 6"),
        ("return x", "lambda rng, size: ([rng.random(), lambda: 1],)", "cannot be an argument"),
        ("return y", CASES, "solution fails on a case. NameError"),
        ("return (", CASES, "cell 2, line 3: SyntaxError"),
        ("### BEGIN SOLUTION", CASES, "no matching marker"),
        ("return x", f"{CASES}, forbid=['np.pad']", "Give a full name"),
        ("return x", f"{CASES}, forbid=['numpy.add']", "ufuncs"),
        ("return x", f"{CASES}, hints='one'", "are lists"),
    ],
)
def test_an_authors_slips_are_explained(make_exercise, tmp_path, body, options, message):
    with pytest.raises(MXNetError, match=message):
        release.release(make_exercise("x", body, options), tmp_path / "out")


def test_data_given_helpers_and_own_properties_are_there_at_grading(make_exercise, tmp_path):
    (tmp_path / "master" / "data").mkdir(parents=True)
    (tmp_path / "master" / "data" / "step.txt").write_text("3")
    own = "own={'It stays near.': lambda result, x: abs(result - x) < 3}"
    exercise = make_exercise(
        "x",
        "return x + transforms.rng().integers(STEP)",
        f"lambda rng, n: (rng.random(),), hidden=1, check=Properties(['varies'], 20, {own})",
        ["STEP = int(open('data/step.txt').read())"],
    )
    cells = [Cell("code", "def f(x): return x + transforms.rng().integers(STEP + 5)")]
    verdict = examiner.mark_cells(exercise, cells, Limits()).verdicts["f"]
    assert verdict.message == "This does not always hold: It stays near."


def test_written_answers_are_found_wherever_they_are_typed(flips):
    *before, own = flips.blank.cells
    typed = Cell("markdown", own.source.replace(blanking.PLACEHOLDER, "Mine."), own.id)
    layouts = [
        [*before, typed],
        [*before, own, Cell("markdown", "Mine.")],
        [*before, Cell("markdown", "Mine.", "another-id")],
        [*before, Cell("code", "Mine.", own.id)],
        [*before, own, Cell("code", "Mine.")],
        [*before, Cell("code", "1 + 1"), Cell("markdown", "Mine.")],
        [Cell(cell.kind, cell.source) for cell in [*before, typed]],
    ]
    for cells in layouts:
        assert blanking.written_answer(flips.blank, "unchanged_pictures", cells) == "Mine."
    assert blanking.written_answer(flips.blank, "unchanged_pictures", flips.blank.cells) == ""


def test_a_broken_cell_keeps_its_whole_statements():
    source = (
        'a = 1; é = 2\n@dec\ndef f():\n    """x\ny"""\ndef g(:\n    pass\nif a:\n  b\nelse:\n  c'
    )
    found = notebook.statements([Cell("code", source)])
    summary = [(one.line, one.kind, one.name) for one in found]
    assert summary[2:] == [(2, "definition", "f"), (6, "broken", "g"), (8, "other", "")]
    assert found[1].source == "é = 2"
