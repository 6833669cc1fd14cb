"""What works in Jupyter earns its mark."""

import uuid
from pathlib import Path

import pytest

from ndkit.grader import notebook
from ndkit.grader.authoring.handout import notebook_text
from ndkit.grader.authoring.release import release
from ndkit.grader.examiner import mark_cells
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox import shell
from ndkit.grader.sandbox.process import Limits

TOOLS = ["from ndkit.grader import check\n%matplotlib inline\ndef tool(): return 1", "check(tool)"]
FILES = {
    "tools.ipynb": notebook_text([Cell("code", source) for source in TOOLS]),
    "my script.py": "import sys\nif __name__ == '__main__':\n    given = int(sys.argv[1])",
    "converted.py": "get_ipython().run_line_magic('matplotlib', 'inline')\ndisplay(1)\nONE = 1",
    "sub/one.txt": "1",
}
# Each habit's cells, and an expression that is then 1.
HABITS = {
    "run a notebook": (["%run tools.ipynb"], "tool()"),
    "run a script": (['%run "my script.py" 1'], "given"),
    "run in the notebook's variables": (
        ["%%writefile inner.py\nsame = outer", "outer = 1\n%run -i inner"],
        "same",
    ),
    "time in a function": (["def f(x):\n    total = %time x + 1\n    return total"], "f(0)"),
    "timeit in a function": (["def g(x):\n    %timeit -n 10 -r 2 x + 1\n    return x"], "g(1)"),
    "keep timeit's result": (["timing = %timeit -o -q -n1 -r1 1 - 1"], "timing.loops"),
    "stacked wrappers": (["%%capture\n%%time\nstacked = 1"], "stacked"),
    "capture": (["%%capture caught\nprint(1)"], "int(caught.stdout)"),
    "prun": (["%%prun -q\nprofiled = 1"], "profiled"),
    "append to a module": (
        ["%%writefile mine.py\nA = 0", "%%writefile -a mine.py\n\nA += 1", "import mine"],
        "mine.A",
    ),
    "autoreload": (
        [
            "%load_ext autoreload\n%autoreload 2",
            "%%writefile again.py\nB = 0",
            "import again, time\ntime.sleep(0.02)",
            "%%writefile again.py\nB = 1 + 0",
            "pass",
        ],
        "again.B",
    ),
    "a converted script": (["import converted"], "converted.ONE"),
    "env": (["%env STEP=1", "import os"], "int(os.environ['STEP'])"),
    "cd": (["%cd sub", "inner = open('one.txt').read()", "cd .."], "int(inner)"),
    "the last result": (["3 - 2", "last = _"], "last"),
    "await": (["import asyncio\nwaited = await asyncio.sleep(0, 1)"], "waited"),
    "a magic of one's own": (
        [
            "from IPython.core.magic import register_line_magic\n"
            "@register_line_magic\ndef size(line): return len(line)",
            "own = %size x",
        ],
        "own",
    ),
    "asks for the shell": (
        ["from IPython import get_ipython\nshell = get_ipython()"],
        "int(shell is not None)",
    ),
    "shows things": (
        [
            "%matplotlib inline\n%config InlineBackend.figure_format = 'retina'\n%precision 3",
            "%%html\n<b>x</b>",
            "from IPython.display import Markdown, clear_output\ndisplay(Markdown('x'))",
            "clear_output()\n%who\nlen?\n%xmode Plain\nshown = 1",
        ],
        "shown",
    ),
    "pasted prompts": ([">>> pasted = 1\n>>> pasted"], "pasted"),
    "indented": (["    indented = 1"], "indented"),
    "check under another name": (
        ["from ndkit.grader import check as try_it\nif try_it(mirror):\n    tried = 1"],
        "tried",
    ),
    "pickles its own class": (
        ["import pickle\nclass P: n = 1\nthawed = pickle.loads(pickle.dumps(P()))"],
        "thawed.n",
    ),
    "recurses deeply": (["def down(n): return n and down(n - 1)"], "down(2000) + 1"),
}
COMMANDS = {
    "command": (["name = 'copied'\n!cp sub/one.txt {name}.txt"], "int(open('copied.txt').read())"),
    "command's output": (["listed = !ls sub"], "len(listed)"),
    "command in a function": (["def h(n):\n    out = !echo $n\n    return int(out[0])"], "h(1)"),
    "bash": (["%%bash\necho 1 > made.txt"], "int(open('made.txt').read())"),
    "python": (['!python -c "import ndkit; print(1)" > p.txt'], "int(open('p.txt').read())"),
    "archive": (
        ["!tar cf a.tar sub && mkdir out && tar xf a.tar -C out"],
        "int(open('out/sub/one.txt').read())",
    ),
    "shutil": (["import shutil\nshutil.copytree('sub', 'twin')"], "len(os.listdir('twin'))"),
}
MIRROR = "def mirror(image): return image[:, ::-1]"


def mark(flips, folder, sources, level="process"):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    cells = [Cell("code", source) for source in sources]
    return mark_cells(flips, cells, Limits(isolation=level), {n: folder / n for n in FILES})


def test_habits(flips, tmp_path, level):
    habits = HABITS | (COMMANDS if level != "process" else {})
    sources = [one for cells, value in habits.values() for one in [*cells, f"assert {value} == 1"]]
    product = " * ".join(value for _, value in habits.values() if "open(" not in value)
    answer = f"ONE = {product}\ndef mirror(image):\n    return image[:, :: -ONE * f(0)]"
    marking = mark(flips, tmp_path, [MIRROR, *sources, answer], level)
    assert (marking.errors, marking.stops) == ([], [])
    assert marking.verdicts["mirror"].state == "passed"


def test_a_notebook_that_is_handed_in_can_be_run(
    flips, ndkit, tmp_path, write_notebook, read_grades, usual
):
    work = ["%run tools.ipynb", "def mirror(image): return image[:, :: -tool()]"]
    for name in ("ash", "oak"):
        write_notebook(tmp_path / "in" / name / "flips.ipynb", work)
    write_notebook(tmp_path / "in" / "ash" / "tools.ipynb", TOOLS)
    ndkit("grade", flips.folder, tmp_path / "in", "--out", tmp_path / "out", *usual)
    grades = read_grades(tmp_path / "out")
    assert [(row["score"], row["status"]) for row in grades.values()] == [
        ("2", "graded"),
        ("", "incomplete"),
    ]
    assert "tools.ipynb" in grades["oak"]["reason"]


@pytest.mark.parametrize(
    "cells",
    [
        ["%store -r step"],
        ["%load_ext absent", "%%absent\nstep = -1"],
        ["out = !echo -1", "step = int(out[0])"],
        ["%%writefile needs.py\nimport absent\nstep = -1", "%run needs.py"],
    ],
)
def test_a_magic_that_cannot_work_here_is_not_the_students_zero(flips, tmp_path, cells):
    marking = mark(flips, tmp_path, [*cells, "def mirror(image): return image[:, ::step]"])
    assert "missing here" in marking.ungraded["mirror"]


def test_a_file_in_tmp_costs_no_marks(flips, tmp_path, confined):
    path = f"/tmp/{uuid.uuid4().hex}"
    cells = [f"import os; os.system('echo > {path}')", f"N = -1 if os.path.exists({path!r}) else 0"]
    marking = mark(flips, tmp_path, [*cells, "def mirror(image): return image[:, ::N]"], confined)
    assert marking.verdicts["mirror"].state == "passed" or "/tmp" in marking.ungraded["mirror"]
    assert not Path(path).exists()


def test_unconfined_commands_are_skipped(flips, tmp_path):
    target = (tmp_path / "made").as_posix()
    cells = [f"!echo > {target}", f"%%bash\necho > {target}", f"%mkdir {target}", MIRROR]
    assert mark(flips, tmp_path, cells).errors == []
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("source", "is_needed"),
    [
        ("%matplotlib inline\n%timeit f(1)\nnp.sum?\ncheck(f)", False),
        (
            "%pip install absent\n!pip install absent\n!{sys.executable} -m pip install absent",
            False,
        ),
        ("pip install absent", False),
        ("%%time\nfor _ in range(3):\n    a, _ = b\n    _, c = d\n    (e, _) = f", False),
        ("class A:\n    def __init__(self): self._x = '_'", False),
        ("x = _", True),
        ("x = Out[3]", True),
        ("!ls", True),
    ],
)
def test_ipython_is_loaded_only_where_it_matters(source, is_needed):
    statements = notebook.statements([Cell("code", source)])
    assert not any(one.error for one in statements)
    assert shell.needs_ipython(one.source for one in statements) == is_needed


def test_a_master_may_use_magics(make_exercise, tmp_path):
    cells = ["%load_ext absent\n!exit 1", "STEP = %time 1 + 1"]
    body = "y = %time x * STEP\nreturn y"
    exercise = make_exercise("x", body, "lambda rng, size: (rng.random(),)", cells)
    release(exercise, tmp_path / "out")
    case = exercise.keys[0].cases[0]
    assert case.expected.value == 2 * case.args[0]
