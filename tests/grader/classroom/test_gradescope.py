"""The Gradescope autograder, unpacked and run as Gradescope does."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ndkit.grader.classroom import gradescope
from ndkit.grader.sandbox import isolation, trial
from ndkit.grader.sandbox.process import Limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs on Linux")
MIRROR = "def mirror(image): return image[:, ::-1]"


@pytest.fixture(scope="module")
def built(flips, ndkit, tmp_path_factory):
    out = tmp_path_factory.mktemp("private")
    ndkit("release", flips.folder, "--out", out, "--gradescope", "--seed", 5)
    return out / "autograder.zip"


@pytest.fixture
def root(built, tmp_path):
    shutil.unpack_archive(built, tmp_path / "source")
    return tmp_path


def results(root):
    return json.loads((root / "results" / "results.json").read_text())


@pytest.fixture
def grade(root, write_notebook):
    def run(*cells, **settings):
        path = root / "source" / "settings.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | settings))
        write_notebook(root / "submission" / "any.ipynb", cells)
        gradescope.main(root)
        return results(root)

    return run


def test_the_script_runs_its_own_wheel(built, root, write_notebook, confinement):
    with zipfile.ZipFile(built) as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    assert json.loads((root / "source" / "settings.json").read_text())["memory"] < 768 - 200
    (wheel,) = (root / "source").glob("ndkit-*.whl")
    assert wheel.name in (root / "source" / "setup.sh").read_text()
    shutil.unpack_archive(wheel, root / "installed", "zip")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {
        "cwd": root,
        "env": os.environ | {"PATH": path, "PYTHONPATH": str(root / "installed")},
    }
    peek = f"open({str(root / 'source' / 'exercise' / 'flips.ipynb')!r})"
    write_notebook(root / "submission" / "any.ipynb", [peek, MIRROR])
    subprocess.run(["bash", "source/run_autograder"], check=True, **options)
    assert results(root)["score"] == 2 and "Cell 1, line 1 raised" in results(root)["output"]
    tests = [(t["name"], t["status"], t["max_score"]) for t in results(root)["tests"]]
    assert tests == [("mirror", "passed", 2)]

    (root / "source" / "exercise" / "questions.py").write_text("import os; os._exit(9)")
    assert subprocess.run(["bash", "source/run_autograder"], **options).returncode == 9
    assert results(root)["output"].startswith("NOT FULLY GRADED. Grading did not finish")


def test_nothing_of_a_hidden_call_is_shown(grade, confinement):
    telltale = "if len(image) > 5: raise FileNotFoundError('TOLD', image)"
    content = grade(f"def mirror(image):\n    {telltale}\n    return image[:, ::-1]")
    assert content["score"] == 0 and "hidden case" in content["tests"][0]["output"]
    assert "TOLD" not in json.dumps(content) and "Input image" not in json.dumps(content)


def test_with_no_confinement_nothing_is_run_unless_the_teacher_chose_that(grade, root, monkeypatch):
    monkeypatch.setattr(isolation, "absence", lambda level: "it is missing")
    cells = [f"open({str(root / 'ran')!r}, 'w')", MIRROR]
    content = grade(*cells)
    assert content["output"].startswith("NOT FULLY GRADED. Nothing was run")
    assert "--isolation process" in content["output"] and not (root / "ran").exists()
    assert grade(*cells, isolation="process")["score"] == 2


def test_as_a_last_resort_the_code_runs_under_another_account(grade, root, monkeypatch):
    problem = trial.problem(Limits(isolation="account"))
    if "needs root" in problem or "does not run" in problem:  # as with Python in root's home
        pytest.skip(problem)
    monkeypatch.setattr(trial, "USUAL", [])
    (root / "source").chmod(0o700)
    content = grade("import os; assert os.getuid() and os.getgid()", MIRROR)
    assert content["score"] == 2 and "raised" not in content["output"]


def test_grading_ends_before_gradescopes_time_does(grade):
    endless = "def mirror(image):\n    while True: pass"
    content = grade(endless, isolation="process", timeout=600, minutes=0.02)
    assert "NOT FULLY GRADED" in content["output"] and "time allowed" in content["output"]
