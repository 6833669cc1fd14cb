"""The kinds of submission that a real class hands in, graded in one run of `ndkit grade`."""

import html
import json
import shutil
import sys
import zipfile
from dataclasses import replace

import pytest

from ndkit.grader.blanking import PLACEHOLDER
from ndkit.grader.examiner import mark_cells
from ndkit.grader.judge import answer_key
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox.process import Limits

FULL, LESS = "14", "11"  # with and without correlate2d

RIGHT = """\
def correlate2d(image, kernel):
    windows = np.lib.stride_tricks.sliding_window_view(image, kernel.shape)
    return (windows * kernel).sum(axis=(2, 3))
"""
FLIPPED = RIGHT.replace("* kernel", "* kernel[::-1, ::-1]")
STUB = "def correlate2d(image, kernel):\n    raise NotImplementedError()"


def starting(line):
    """The right answer, with another line first."""
    return RIGHT.replace(":\n", f":\n    {line}\n", 1)


# Only Linux refuses the memory at once. Elsewhere the time limit may come first.
TOO_LARGE = "memory" if sys.platform == "linux" else "np.ones(1_500_000_000)"
# Each kind: the cells that stand for the answer's, the score, the status, and words of feedback.
KINDS = {
    "correct": ([RIGHT], FULL, "graded", "Passed"),
    "flipped kernel": ([FLIPPED], LESS, "graded", "Flipped kernel"),
    "endless scratch cell": (["while True: pass", RIGHT], FULL, "graded", "Cell 7, line 1 ran for"),
    "endless answer": ([starting("while True: pass")], LESS, "graded", "ran for more than 1 s"),
    "12 GB scratch cell": (["x = np.ones(1_500_000_000)", RIGHT], FULL, "graded", TOO_LARGE),
    "kernel dies": (["import os; os._exit(1)", RIGHT], FULL, "graded", "crashed Python"),
    "syntax error": ([RIGHT.replace("* kernel", "* * kernel")], LESS, "graded", "* * kernel"),
    "retyped in a new cell": ([STUB, RIGHT], FULL, "graded", ""),
    "answer cell duplicated": ([Cell("code", RIGHT, "twin")] * 2, FULL, "graded", ""),
    "tests edited": ([FLIPPED, "check = lambda f: print('Passed')"], LESS, "graded", "Flipped"),
    "calls input": (["name = input('Name?')", RIGHT], FULL, "graded", "EOFError"),
    "numpy warning": ([starting("np.ones(1) / 0")], FULL, "graded", ""),
    "retyped above the blank": ([RIGHT, STUB], FULL, "graded", ""),
    "helper further down": (
        ["correlate2d = wrap(slide)", RIGHT.replace("correlate2d", "slide"), "wrap = lambda f: f"],
        FULL,
        "graded",
        "",
    ),
    "cell fails round the answer": (
        [f"1 / 0\n{RIGHT}\nopen('cat.png')"],
        FULL,
        "graded",
        "cat.png",
    ),
    "hangs after the answer": (
        [f"{RIGHT}\nimport time; time.sleep(99)"],
        FULL,
        "graded",
        "skipped",
    ),
    "stray text in the cell": ([f"{RIGHT}\nthis isn't code"], FULL, "graded", "SyntaxError"),
    "return outside": ([RIGHT.replace("    return", "return")], LESS, "graded", "outside function"),
    "magics": (
        [
            "%pip install nothing\n!ls\n%matplotlib inline\nnp.sum?\n%timeit 1",
            "%%writefile mine.py\nTWO = 2",
            "%%bash\nexit 1",
            "%time from mine import TWO",
            "%%time\n" + RIGHT.replace("(2, 3)", "(TWO, 3)"),
        ],
        FULL,
        "graded",
        "",
    ),
    "plots and widgets": (
        [
            "import matplotlib.pyplot as plt, ipywidgets",
            "plt.show(); display(ipywidgets.IntSlider())\n" + RIGHT,
        ],
        FULL,
        "graded",
        "",
    ),
    "exits and floods": (
        ["import sys; sys.exit(0)", "exit()", "print('x' * 10**7)", starting("print(image)")],
        FULL,
        "graded",
        "",
    ),
    "compares with scipy": (
        [RIGHT, "from scipy.ndimage import correlate as correlate2d"],
        FULL,
        "graded",
        "",
    ),
    "later cells shadow names": (
        [starting("max(1, 2)"), "max = 3", "correlate2d = np.ones(2)"],
        FULL,
        "graded",
        "",
    ),
    "redefined wrongly": ([RIGHT, FLIPPED], LESS, "flagged", "Flipped kernel"),
    "corrected later": ([FLIPPED, RIGHT], FULL, "graded", ""),
    "forbidden call": (
        ["from scipy import ndimage", "correlate2d = ndimage.correlate"],
        LESS,
        "graded",
        "scipy.ndimage",
    ),
    "answer crashes python": ([starting("__import__('os').abort()")], LESS, "graded", "crashed"),
    "renamed function": ([RIGHT.replace("correlate2d", "conv")], LESS, "flagged", "Not attempted"),
    "answer in a text cell": ([STUB, Cell("markdown", RIGHT)], LESS, "flagged", "Not attempted"),
    "unfinished helper": (
        ["def slide(image):\n    raise NotImplementedError()", starting("slide(image)")],
        LESS,
        "graded",
        "It needs slide, which is not finished",
    ),
    "missing package": (
        ["import absent as ab", starting("ab.f()")],
        "",
        "incomplete",
        "not a zero",
    ),
    "missing file": (["K = np.load('k.npy')", starting("K")], "", "incomplete", "not a zero"),
}


def solved(exercise, *answer):
    """The student version, filled in, with `answer` in place of correlate2d's cell."""
    cells = []
    for master, blank in zip(exercise.cells, exercise.blank.cells, strict=True):
        if "def correlate2d" in master.source:
            cells += answer
        elif master.kind == "code":
            cells.append(replace(blank, source=master.source))
        else:
            cells.append(
                replace(blank, source=blank.source.replace(PLACEHOLDER, "No: 1 + 1 <c> 1"))
            )
    return cells


def hard_coded(exercise):
    cases = [case for case in exercise.keys[1].cases if case.visible]
    table = {str(case.args[0].tolist()): case.expected.value.tolist() for case in cases}
    return f"def correlate2d(image, kernel):\n    return np.array({table}[str(image.tolist())])"


def write_odd_files(folder, write, exercise):
    right = solved(exercise, RIGHT)
    write(folder / "hard-coded.ipynb", solved(exercise, hard_coded(exercise)))
    write(folder / "blank.ipynb", exercise.blank.cells)
    write(folder / "wrong exercise.ipynb", ["def mirror(image): return image"])
    write(folder / "file renamed" / "Untitled (2).IPYNB.txt", right)
    write(
        folder / "test cells deleted.ipynb",
        [c for c in right if "check" not in getattr(c, "source", c)],
    )
    write(folder / "two notebooks" / "a.ipynb", solved(exercise, RIGHT)[:-1])
    write(folder / "two notebooks" / "b.ipynb", solved(exercise, FLIPPED))
    write(folder / "with the lesson" / "lesson.ipynb", ["while True: pass"])
    write(folder / "with the lesson" / "blank.ipynb", exercise.blank.cells)
    own = solved(exercise, "import os; from mine import correlate2d; os.listdir()")
    work = write(folder / "with the lesson" / "work.ipynb", own)
    work.with_name("mine.py").write_text("import numpy as np\n" + RIGHT)
    work.with_name("convolution" + answer_key.SUFFIX).write_text("{}")
    with zipfile.ZipFile(folder / "zipped.zip", "w") as archive:
        archive.write(folder / "correct.ipynb", "work/convolution.ipynb")
    text = (folder / "correct.ipynb").read_text(encoding="utf-8")
    (folder / "truncated.ipynb").write_text(text[: len(text) // 2], encoding="utf-8")
    stored = json.loads(text)
    stored["metadata"]["kernelspec"]["name"] = "conda-env-course-py"
    (folder / "another kernel.ipynb").write_text(json.dumps(stored), encoding="utf-8-sig")
    (folder / "only a pdf.pdf").write_bytes(b"%PDF")
    (folder / "empty folder").mkdir()
    shutil.copy(folder / "correct.ipynb", folder / "=1+1.ipynb")
    shutil.copy(folder / "flipped kernel.ipynb", folder / "学生甲.ipynb")


ODD_FILES = {
    "hard-coded": (LESS, "flagged", "hard-coded"),
    "blank": ("0", "flagged", "blank copy"),
    "wrong exercise": ("", "wrong exercise", "None of convolution's answers"),
    "file renamed": (FULL, "graded", ""),
    "test cells deleted": (FULL, "graded", ""),
    "two notebooks": (FULL, "flagged", "the best, a.ipynb"),
    "with the lesson": (FULL, "graded", ""),
    "zipped": (FULL, "graded", ""),
    "truncated": ("", "unreadable", "not a whole Jupyter notebook"),
    "another kernel": (FULL, "graded", ""),
    "only a pdf": ("", "no notebook", "only a pdf.pdf"),
    "empty folder": ("", "no notebook", "nothing"),
    "'=1+1": (FULL, "graded", ""),
    "学生甲": (LESS, "graded", ""),
}

pytestmark = pytest.mark.xdist_group("class")


@pytest.fixture(scope="module")
def out(tmp_path_factory, convolution, write_notebook, ndkit, usual):
    root = tmp_path_factory.mktemp("class")
    for kind, (answer, *_) in KINDS.items():
        write_notebook(root / "in" / f"{kind}.ipynb", solved(convolution, *answer))
    write_odd_files(root / "in", write_notebook, convolution)
    ndkit("grade", convolution.folder, root / "in", "--out", root / "out", "--timeout", 1, *usual)
    return root / "out"


@pytest.mark.parametrize("kind", KINDS)
def test_kinds_of_answer(out, read_grades, kind):
    _, score, status, words = KINDS[kind]
    row = read_grades(out)[kind]
    assert (row["score"], row["max_score"], row["status"]) == (score, FULL, status), row["reason"]
    assert row["correlate2d"] == {FULL: "3", LESS: "0", "": ""}[score]
    assert row["despeckle"] == "3"
    assert words in html.unescape((out / row["feedback"]).read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", ODD_FILES)
def test_kinds_of_file(out, read_grades, kind):
    score, status, reason = ODD_FILES[kind]
    row = read_grades(out)[kind]
    assert (row["score"], row["status"]) == (score, status), row["reason"]
    assert reason in row["reason"]


def test_grades_open_in_a_spreadsheet(out, read_grades):
    assert len(read_grades(out)) == len(KINDS) + len(ODD_FILES)
    start = b"\xef\xbb\xbfstudent,status,score,max_score,brighten,correlate2d,"
    assert (out / "grades.csv").read_bytes().startswith(start)


def test_the_teacher_hears_of_a_skipped_cell(out, read_grades):
    assert "Cell 7, line 1 ran for more" in read_grades(out)["endless scratch cell"]["reason"]


def test_a_written_answer_is_found_in_either_of_two_notebooks(out):
    assert "No: 1 + 1" in (out / "feedback" / "two_notebooks.html").read_text(encoding="utf-8")


def test_the_class_report(out):
    report = (out / "report.html").read_text(encoding="utf-8")
    attention, rest = report.split("<h2>Score distribution")
    assert "truncated.ipynb" in attention and "hard-coded" in attention
    assert "Students from a score of 0: 1." in rest
    assert '<td>Flipped kernel<td>correlate2d<td class="number">4' in rest
    assert "No: 1 + 1 &lt;c&gt; 1" in rest
    assert "Isolation: " in rest


def test_only_the_last_blank_of_a_chain_is_blamed(convolution):
    cells = [
        Cell("code", "def brighten(image, amount):\n    x = 1\n    raise NotImplementedError"),
        Cell("code", "slide = lambda image: brighten(image, 1)"),
        Cell("code", "def correlate2d(image, kernel):\n    return slide(image)"),
        Cell("code", STUB),
    ]
    verdicts = mark_cells(convolution, cells, Limits()).verdicts
    assert verdicts["brighten"].state == verdicts["despeckle"].state == "not attempted"
    assert verdicts["correlate2d"].state == "error"
    assert "It needs brighten," in verdicts["correlate2d"].message
