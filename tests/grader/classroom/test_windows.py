"""What only Windows does: it locks open files, bans some names, and tells a console of Ctrl+C."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from ndkit.formats.atomic import replacing

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

BOOK = (
    "Student,ID,SIS Login ID,Section,flips (7)\n    Points Possible,,,,3\n"
    '"Ash, Al",11,a,A,\n"Birch, Bo",12,b,A,\n'
)
# It has a console of its own, so that its Ctrl+C reaches the command and its workers alone.
PRESS_CTRL_C = """
import ctypes, pathlib, signal, subprocess, sys, time
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
out, started, *command = sys.argv[1:]
process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
signal.signal(signal.SIGINT, lambda *_: None)
while not (pathlib.Path(started).exists() and any(pathlib.Path(out).glob(".graded/*.json"))):
    assert process.poll() is None, process.stderr.read()
    time.sleep(0.1)
ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
sys.stdout.buffer.write(process.communicate(timeout=30)[1])
"""


@contextmanager
def open_in_excel(path):
    """Excel opens a file to write, and lets others only read it."""
    import _winapi as api

    share_read, access = 1, api.GENERIC_READ | api.GENERIC_WRITE
    handle = api.CreateFile(str(path), access, share_read, 0, api.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        api.CloseHandle(handle)


@pytest.mark.parametrize("name", ["marks.csv", "grades.csv", "gradebook.csv"])
def test_a_file_that_is_open_in_excel_is_named_and_nothing_changes(name, course):
    files = {"ashal_11_1_flips.ipynb": course.work()}
    course.grade(files, book=BOOK)
    before = course.snapshot()
    files["birchbo_12_2_flips.ipynb"] = course.work("wrong")
    with open_in_excel(course.out / name):
        said = course.grade(files, book=BOOK, status=1)
    assert f"{name} is read-only, or open in a program such as Excel. Close it" in said
    after = course.snapshot()
    assert {path: after[path] for path in before} == before
    assert all(path.parent.name == ".graded" for path in after.keys() - before.keys())

    with open_in_excel(course.root / "book.csv"):  # it is only read
        course.grade(files, "--gradebook", course.root / "book.csv")
    assert [row["score"] for row in course.grades().values()] == ["2", "0"]


def test_any_other_open_file_is_named_too(tmp_path):
    path = tmp_path / "train.lst"
    path.write_text("old")
    message = r"train\.lst is read-only, or open in another program"
    with open_in_excel(path), pytest.raises(PermissionError, match=message), replacing(path) as new:
        new.write_text("new")
    assert [(one, one.read_text()) for one in tmp_path.iterdir()] == [(path, "old")]


def test_names_that_windows_bans_cost_no_marks(course):
    course.grade({'al "ace"/why?.ipynb': course.work(), 'al "ace"/a<b>|*.txt': "notes"})
    assert [row["score"] for row in course.grades().values()] == ["2"]


def test_ctrl_c_marks_no_one_down(course, write_notebook):
    root, right = course.root, "def mirror(image): return image[:, ::-1]"
    slow_at_first = (
        f"import pathlib, time\nsign = pathlib.Path({str(root / 'started')!r})\n"
        "if not sign.exists():\n    sign.touch()\n    time.sleep(100)"
    )
    write_notebook(root / "in" / "ash.ipynb", [right])
    write_notebook(root / "in" / "birch.ipynb", [slow_at_first, right])
    options = ["--timeout", "200", "--isolation", "process"]
    grade = [sys.executable, "-m", "ndkit", "grade", course.master, root / "in", *options]
    pressing = [sys.executable, "-c", PRESS_CTRL_C, course.out, root / "started"]
    done = subprocess.run(
        [*pressing, *grade, "--out", course.out],
        input=b"",
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
    )
    assert b"again to resume" in done.stdout, done.stderr
    assert not (course.out / "grades.csv").exists()

    assert "(1 kept from an earlier run)" in course.grade(None, *options, to="in")
    assert [row["score"] for row in course.grades().values()] == ["2", "2"]
