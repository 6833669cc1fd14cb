"""Every lesson keeps the course's form, and runs from top to bottom."""

import json
import re
import shutil
from pathlib import Path

import pytest

COURSE = Path(__file__).parents[1] / "notebooks"
LESSONS = sorted(COURSE.glob("*.ipynb"))
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


@pytest.fixture
def running():
    from ndkit.course.export import running  # here, so that `pytest -m gpu` needs no Jupyter

    return running


def run_cleanly(running, path, folder):
    notebook = running.execute(shutil.copytree(COURSE, folder / "course") / path.name)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"] == []
    assert len(list((folder / "course").rglob("*"))) == len(list(COURSE.rglob("*")))
    return outputs


# These take longest. test_own_pictures.py and the lessons' own tests run them with fewer steps.
SLOW = ("09", "10", "11", "12", "16", "17")
# What a lesson must print for its text to be true.
CLAIMS = {
    "07": r"plain .* sum (\S+)\nprefetch .* sum \1\nand workers .* sum \1\n",
    "08": "the same on three threads: True",
    "16": r"masks not moved +8\d\.\d% +0\.2.*\nU-Net +9[5-9]\.\d% +0\.[789]",
}


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=path.stem, marks=[pytest.mark.slow] * (path.name[:2] in SLOW))
        for path in LESSONS
    ],
)
@pytest.mark.lesson
def test_it_runs_and_each_explorer_leaves_a_still_picture(running, path, tmp_path):
    outputs = run_cleanly(running, path, tmp_path)
    assert re.search(CLAIMS.get(path.name[:2], ""), "".join(o.get("text", "") for o in outputs))
    widgets = [
        o.data for o in outputs if "application/vnd.jupyter.widget-view+json" in o.get("data", {})
    ]
    assert bool(widgets) == ("explore." in path.read_text("utf-8"))
    # Any other widget would say "model not found" when the lesson is opened again.
    assert all(any(kind.startswith("image/") for kind in data) for data in widgets)


@pytest.mark.lesson
def test_lesson_13_runs_on_real_mxnet(running, mxnet, tmp_path):
    assert "MXNet 1.9.1" in str(run_cleanly(running, LESSONS[13], tmp_path))


@each_lesson
def test_its_form(running, path):
    cells = running.read(path).cells
    assert cells[0].source.startswith("# ")
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert [part for part in ("You will learn", "Predict", "## Summary") if part not in prose] == []


def test_each_is_in_the_course_under_the_number_in_its_name():
    from ndkit.course.source import outline

    listed = [(one.number, one.path) for one in outline.read(COURSE).course.of_kind("lesson")]
    assert listed == [(int(path.name[:2]), path.name) for path in LESSONS]


@pytest.mark.lesson
def test_lesson_3_uses_and_times_a_gpu_that_is_there(running, tmp_path):
    lesson = running.read(LESSONS[3])
    shutil.copy(Path(__file__).with_name("fake_cupy.py"), tmp_path / "cupy.py")
    (tmp_path / "3.ipynb").write_text(json.dumps(lesson), encoding="utf-8")
    cells = running.execute(tmp_path / "3.ipynb").cells
    printed = "".join(
        output.get("text", "") for cell in cells for output in cell.get("outputs", [])
    )
    assert "y: gpu(0) " in printed and "gpu(0)\n  one at a time:" in printed
    assert "40,000,000 bytes to gpu(0):" in printed and "no real GPU" not in printed
