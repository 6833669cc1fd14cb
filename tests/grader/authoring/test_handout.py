"""No solution is handed out, and a release replaces only what is its own."""

import gzip
import json
import shutil

import pytest

from ndkit import MXNetError
from ndkit.grader import blanking, markers
from ndkit.grader.authoring import release, starter
from ndkit.grader.authoring.leaks import Leaks
from ndkit.grader.exercise import Exercise
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox.process import Limits

SOLVED = "def mirror(image):\n    return np.array(image[:, ::-1])\n"


@pytest.fixture
def master(flips, tmp_path, monkeypatch):
    """A copy of `flips`, with data. Its solution is known to pass, so no worker is started."""
    monkeypatch.setattr(release, "_wrong_marks", lambda *_: [])
    shutil.copytree(flips.folder, tmp_path / "flips")
    (tmp_path / "flips" / "data").mkdir()
    (tmp_path / "flips" / "data" / "a.txt").write_text("1")
    return tmp_path / "flips"


def add_cell(master, source, kind="code", **more):
    stored = json.loads((master / "flips.ipynb").read_text())
    stored["cells"].append({"cell_type": kind, "source": source, "metadata": {}} | more)
    (master / "flips.ipynb").write_text(json.dumps(stored))


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    ("kind", "metadata"),
    [
        ("code", {"nbgrader": {"solution": True}}),
        ("markdown", {"nbgrader": {"solution": True, "grade": True}}),
        ("code", {"tags": ["hide", "solution"]}),
        ("code", {"solution2": "hidden"}),
    ],
)
def test_a_solution_cell_with_no_markers_is_refused(master, tmp_path, kind, metadata):
    add_cell(master, "answer = 42", kind, metadata=metadata)
    with pytest.raises(MXNetError, match="cell 8: its metadata calls it a solution"):
        release.release(Exercise(master), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "line",
    [
        *["### BEGIN_SOLUTION", "# begin-solution", "#BEGINSOLUTION", "# START SOLUTION"],
        *["# SOLUTION START", "### BEGIN SOLUTON", "# Begin solution here", "## BEGIN SOLUTIONS"],
        *["x = 1  # SOLUTION", "x = 1  ### BEGIN SOLUTION", "＃ ＢＥＧＩＮ　ＳＯＬＵＴＩＯＮ"],
        *["### BEGIN HIDDEN TEST", "**Solution begins**", "<!-- begin solution -->"],
        *["a\r### BEGIN SOLUTION\rb", "# BEGIN ANSWER"],
    ],
)
def test_a_marker_however_it_is_spelt(line):
    assert markers.is_marked(Cell("code", f"a = 1\n{line}\nb = 2"))


@pytest.mark.parametrize(
    "text",
    [
        *["Begin your solution with a loop.", "At the end, solutions are posted.", "## Solution"],
        *["# SOLUTION", "Start solving", "start_solver = end_solution()", "# the hidden end"],
        *[
            "hidden_start = 1",
            "x = hidden_end",
            "# START CODE HERE",
            "We end solutions with a test.",
        ],
    ],
)
def test_ordinary_words_are_no_marker(text):
    assert not markers.is_marked(Cell("markdown", text))


def test_whether_a_notebook_holds_a_solution(master, tmp_path):
    released = release.release(Exercise(master), tmp_path / "out")
    assert Leaks().in_file("master", master / "flips.ipynb") and not Leaks().in_file("", released)


def test_outputs_metadata_mark_schemes_and_unused_pictures_stay_behind(master, tmp_path):
    pictures = {name: {"image/png": name} for name in ("SECRET.png", "a b.png")}
    outputs = [{"output_type": "stream", "name": "stdout", "text": "SECRET"}]
    add_cell(master, "x = 1", outputs=outputs, metadata={"note": "SECRET"})
    scheme = "=== BEGIN MARK SCHEME ===\nSECRET ![](attachment:SECRET.png)\n=== END MARK SCHEME ==="
    add_cell(master, f"![](attachment:a%20b.png)\n{scheme}", "markdown", attachments=pictures)
    add_cell(master, "No link.", "markdown", attachments=pictures)
    text = release.release(Exercise(master), tmp_path / "out").read_text()
    assert "SECRET" not in text and text.count('"image/png": "a b.png"') == 1


def test_a_picture_in_a_model_answer_stays_behind():
    source = (
        "![](attachment:q.png)\n=== BEGIN SOLUTION ===\n![](attachment:a.png)\n=== END SOLUTION ==="
    )
    cell = Cell("markdown", source, attachments={"q.png": {}, "a.png": {}})
    assert list(blanking.blank([cell], ["why"]).cells[0].attachments) == ["q.png"]


def test_strays_among_the_data_are_left_out(master, tmp_path):
    for name in (".ipynb_checkpoints/a.txt", "__pycache__/a.pyc", "a.py~", "b/a.py.bak", ".a.swp"):
        (master / "data" / name).parent.mkdir(exist_ok=True)
        (master / "data" / name).write_text("an answer")
    release.release(Exercise(master), tmp_path / "out")
    assert set(files(tmp_path / "out")) == {"flips.ipynb", "flips.checks.json", "data/a.txt"}


@pytest.mark.parametrize(
    "kind", ["master", "renamed", "solved", "questions", "zip", "gztar", "gz", "nested", "utf-16"]
)
def test_a_copy_of_the_master_among_the_data_is_refused(master, flips, write_notebook, kind):
    data = master / "data"
    if kind in ("master", "renamed"):
        shutil.copy(flips.master, data / ("old.ipynb" if kind == "master" else "old.dat"))
    elif kind == "solved":
        write_notebook(data / "tried.ipynb", [SOLVED.replace(":, ", ":,\n")])
    elif kind == "questions":
        shutil.copy(flips.folder / "questions.py", data / "old.txt")
    elif kind == "utf-16":
        (data / "notes.txt").write_text(SOLVED, encoding="utf-16")
    elif kind == "gz":
        (data / "old.gz").write_bytes(gzip.compress(flips.master.read_bytes()))
    elif kind == "nested":
        shutil.make_archive(master.parent / "inner" / "old", "zip", flips.folder)
        shutil.make_archive(data / "backup", "gztar", master.parent / "inner")
    else:
        shutil.make_archive(data / "backup", kind, flips.folder)
    exercise = Exercise(master)
    (fault,) = Leaks(exercise.blank.secrets).in_release(exercise)
    assert fault.startswith("data/")


def test_the_autograder_and_the_handout_are_kept_apart(master, ndkit, tmp_path):
    ndkit("release", master, "--out", tmp_path / "handout", "--isolation", "process")
    private = ["release", master, "--gradescope", "--isolation", "process", "--out"]
    for out in (tmp_path / "handout", tmp_path / "handout" / "private", master / "data"):
        assert "is handed out" in ndkit(*private, out, status=1)
        assert not (out / "autograder.zip").exists()
    for _ in range(2):
        ndkit(*private, tmp_path / "other")
    with pytest.raises(MXNetError, match="an autograder holds the master"):
        release.release(Exercise(master), tmp_path / "other")
    (tmp_path / "other" / "autograder.zip").write_text("mine")
    assert "not as ndkit wrote it" in ndkit(*private, tmp_path / "other", status=1)


def test_what_else_is_in_the_handout_is_looked_at(master, tmp_path, write_notebook):
    exercise, out = Exercise(master), tmp_path / "out"
    with pytest.raises(MXNetError, match="holds the master"):
        release.release(exercise, tmp_path)
    write_notebook(out / ".ipynb_checkpoints" / "flips-checkpoint.ipynb", [SOLVED])
    with pytest.raises(MXNetError, match=r"flips-checkpoint\.ipynb: solution text"):
        release.release(exercise, out)


@pytest.mark.parametrize("name", ["flips.checks.json", "data/a.txt", "data"])
def test_a_file_that_is_not_a_releases_is_not_replaced(master, tmp_path, name):
    (tmp_path / "out" / name).parent.mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(MXNetError, match="is in the way"):
        release.release(Exercise(master), tmp_path / "out")
    assert files(tmp_path / "out") == {name: b"mine"}


def test_a_second_release_replaces_the_first_whole_or_not_at_all(master, tmp_path, monkeypatch):
    out = tmp_path / "out"
    (master / "data" / "gone.txt").write_text("x")
    release.release(Exercise(master), out)
    (out / "data" / "mine.txt").write_text("mine")
    before = files(out)
    (master / "data" / "gone.txt").unlink()
    (master / "data" / "a.txt").write_text("2")
    add_cell(master, "x = 1")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(shutil, "copyfile", lambda *_: exec("raise OSError('full')"))
        release.release(Exercise(master), out)
    assert files(out) == before
    release.release(Exercise(master), out)
    assert files(out / "data") == {"a.txt": b"2", "mine.txt": b"mine"}


def test_a_new_exercise_is_written_whole_or_not_at_all(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UnicodeError):
        patch.setattr(starter, "QUESTIONS", "\ud800")
        starter.create(tmp_path / "new")
    assert not files(tmp_path)
    assert starter.create(tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("return type('Tally', (), {})()", "holds a Tally, which cannot be compared"),
        ("net = mx.gluon.nn.Sequential(); net.add(mx.gluon.nn.Dense(2)); return net", "cannot be"),
        ("return {'n': x, 'f': lambda: x}", "holds a function"),
        ("return mx.gluon.nn.Dense(2).forward", "holds a method"),
        ("return np.array([1], 'datetime64[s]')", "cannot be compared"),
        ("print(x)", "returns nothing and changes no argument"),
    ],
)
def test_a_question_that_any_answer_would_pass_is_refused(make_exercise, body, fault):
    with pytest.raises(MXNetError, match=fault):
        release.prove(make_exercise("x", body, "lambda rng, size: (rng.random(),)"), Limits())
