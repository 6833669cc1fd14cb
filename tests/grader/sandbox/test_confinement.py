"""Students' code is confined, or not run. Every probe aims at something that the test has made."""

import ctypes.util
import os
import platform
import re
import struct
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from ndkit.cli import main
from ndkit.course import doctor
from ndkit.grader.sandbox import bubblewrap, isolation, landlock, seatbelt, seccomp, trial, view
from ndkit.grader.sandbox.process import Limits, Worker

MIRROR = "def mirror(image): return image[:, ::-1]"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="is about Linux")
needs_landlock = pytest.mark.skipif(bool(landlock.absence()), reason="needs Landlock")


@linux_only
def test_every_probe_of_the_trial_can_succeed(flips):
    assert set(trial.escapes(Limits(hidden=[flips.master]))) >= {
        "read a file",
        "read a file through a link",
        "read a file through a symbolic link",
        "list a folder",
        f"read {flips.master}",
        "write to a file",
        "make a file",
        "remove a file",
        "empty a file",
        "change a file's mode",
        "change a file's times",
        "use TCP",
        "use UDP",
        "use an abstract Unix socket",
        "signal the grader",
        "read the grader's process",
    }


def test_none_does_under_confinement(confined, flips):
    assert trial.escapes(Limits(isolation=confined, hidden=[flips.folder])) == []


@needs_landlock
def test_the_trial_sees_what_file_rules_alone_leave_open(monkeypatch):
    monkeypatch.setattr(seccomp, "program", lambda *_: struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
    monkeypatch.setattr(landlock, "version", lambda: 1)
    problem = trial.problem(Limits(isolation="landlock"))
    for escape in ("signal the grader", "empty a file", "mode", "TCP", "UDP", "a Unix socket"):
        assert escape in problem
    assert "read a file" not in problem


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A folder of packages that workers may read, with an installed ndkit's lessons in it."""
    folder = tmp_path / "real" / "site-packages"
    for name in ("mine.py", "ndkit/notebooks/a.checks.json", "course/marks.csv", "class.zip"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("X = 1")
    (folder / "shortcut").symlink_to(folder / "course")
    (tmp_path / "alias").symlink_to(tmp_path / "real")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "alias" / "site-packages")])
    view.needed.cache_clear()
    yield folder
    view.needed.cache_clear()


def test_secrets_inside_pythons_own_folders_stay_hidden(confined, library, convolution):
    secrets = [library / name for name in ("ndkit/notebooks/a.checks.json", "course/marks.csv")]
    secrets += [library / "shortcut/marks.csv", library / "class.zip"]
    secrets += [Path(str(path).replace("/real/", "/alias/")) for path in secrets]
    secrets += [convolution.master, *view.PACKAGE.parent.glob("notebooks/exercises/conv*/*.json")]
    limits = Limits(isolation=confined, hidden=[library / "course", library / "class.zip"])
    with closing(Worker(limits, {})) as worker:
        assert worker.ask("run", "import mine, os; open('own', 'w').write(str(mine.X))") == ""
        for path in secrets:
            error = worker.ask("run", f"print(open({str(path)!r}).read()[0])")
            assert error.startswith(("FileNotFoundError", "PermissionError")), path
        assert worker.ask("run", f"os.listdir({str(convolution.folder.parent)!r})")
        assert worker.ask("run", f"open({str(library / 'mine.py')!r}, 'w')")
        assert worker.ask("run", "os.link(mine.__file__, 'link'); open('link', 'w')")
    assert (library / "mine.py").read_text() == "X = 1"


@linux_only
def test_root_can_change_the_mode_of_nothing(confined):
    if os.geteuid():
        pytest.skip("needs root")
    change = "import os; os.mkdir('own', 0o700); os.chmod('own', 0o755)"
    with closing(Worker(Limits(isolation=confined), {})) as worker:
        assert worker.ask("run", f"{change}; assert os.stat('own').st_mode & 0o777 == 0o700") == ""


def test_workers_cannot_see_each_other(confined):
    limits = Limits(isolation=confined)
    with closing(Worker(limits, {})) as first, closing(Worker(limits, {})) as second:
        assert first.ask("run", "open('answer', 'w').write('x')") == ""
        (path,) = first._scratch.glob("notebook/answer")
        assert second.ask("run", f"open({str(path)!r})")


def test_a_secret_inside_the_standard_library_leaves_the_rest_of_it(confined):
    """Outside a virtual environment, that is where an installed ndkit's lessons are."""
    limits = Limits(isolation=confined, hidden=[view.STANDARD_LIBRARY / "wsgiref"])
    with closing(Worker(limits, {})) as worker:
        assert worker.ask("run", "import importlib; importlib.invalidate_caches()") == ""
        assert worker.ask("run", "import colorsys") == ""
        assert worker.ask("run", "import wsgiref.util")


def test_the_libraries_work(confined):
    work = """
import mimetypes, subprocess, sys, cv2, h5py, scipy.ndimage, skimage.data, ndkit as mx
cv2.imwrite('a.png', cv2.blur(skimage.data.camera(), (3, 3)))
assert mimetypes.guess_type('a.png')[0] and mx.image.imread('a.png').shape == (512, 512, 3)
h5py.File('a.h5', 'w').close()
x = mx.nd.ones((1, 1, 3, 3))
assert mx.nd.Convolution(x, x, kernel=(3, 3), num_filter=1, no_bias=True).item() == 9
data = mx.dataset.NumpySlicesDataset([1, 2]).map(abs, num_parallel_workers=2)
assert len(list(data)) == 2
subprocess.run([sys.executable, '-c', 'import ndkit'], check=True)
"""
    with closing(Worker(Limits(60, 512, confined), {})) as worker:
        assert worker.ask("run", work) == ""


@needs_landlock
@pytest.mark.parametrize("version", [1, 4, 6])
def test_each_version_of_landlock(library, monkeypatch, version):
    """The worker can read mine.py, and belongs to the same user as it and the bystander."""
    if landlock.version() < version:
        pytest.skip("this kernel's Landlock is older")
    monkeypatch.setattr(landlock, "version", lambda: version)
    assert trial.problem(Limits(isolation="landlock")) == ""
    file, before = library / "mine.py", (library / "mine.py").stat()
    waiting = [sys.executable, "-c", "input()"]
    with (
        subprocess.Popen(waiting, stdin=subprocess.PIPE) as bystander,
        closing(Worker(Limits(isolation="landlock"), {})) as worker,
    ):
        setup = f"import fcntl, os, resource; pid = {bystander.pid}; path = {str(file)!r}"
        assert worker.ask("run", f"{setup}; fd = os.open(path, os.O_RDONLY)") == ""
        for source in [
            "os.open(path, os.O_RDONLY | os.O_TRUNC)",
            "os.open(path, 3 | os.O_TRUNC)",
            "os.truncate(path, 0)",
            "os.rename(path, 'taken')",
            "fcntl.ioctl(fd, 0x80086601, bytes(8))",  # reads the file's flags
            "os.kill(pid, 15)",
            "fcntl.fcntl(fd, fcntl.F_SETOWN, pid)",
            "resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
            "os.setpriority(os.PRIO_PROCESS, pid, 19)",
            "os.sched_setaffinity(pid, [0])",
            "open(f'/proc/{pid}/cmdline')",
            "resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",  # which root could
        ]:
            assert re.match("PermissionError|OSError|ValueError", worker.ask("run", source)), source
        quiet = (
            "os.fchmod(fd, 0); os.fchown(fd, 1, 1); os.utime(fd); os.setxattr(fd, 'user.a', b'')"
        )
        assert worker.ask("run", quiet) == ""
        assert bystander.poll() is None
        bystander.communicate(b"\n")
    assert file.stat()[:7] == before[:7] and file.stat().st_ctime_ns == before.st_ctime_ns


@pytest.mark.parametrize("machine", seccomp.MACHINES)
def test_the_numbers_of_system_calls_are_libseccomps(machine):
    if not (name := ctypes.util.find_library("seccomp")):
        pytest.skip("needs libseccomp")
    architecture, column = seccomp.MACHINES[machine]
    resolve = ctypes.CDLL(name).seccomp_syscall_resolve_name_arch
    calls = seccomp.REFUSED | seccomp.IGNORED | seccomp.OWN | seccomp.SIGNALS | seccomp.INSPECTED
    for call, numbers in calls.items():
        true = resolve(ctypes.c_uint32(architecture), call.encode())
        assert numbers[column] == (str(true) if true >= 0 else "-"), call
    assert struct.pack("I", architecture) in seccomp.program(machine, True)


@linux_only
def test_another_processor_is_refused(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "s390x")
    assert "x86_64 or aarch64" in trial.problem(Limits(isolation="landlock"))


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX paths")
def test_the_profile_for_macos(library, tmp_path, convolution):
    scratch = tmp_path / 'a "b") (allow default'
    program, flag, profile, *rest = seatbelt.command(view.of([library / "course"]), scratch)
    assert (program, flag, set(rest[::2])) == ("/usr/bin/sandbox-exec", "-p", {"-D"})
    lines = profile.split("\n")
    assert lines[:2] == ["(version 1)", "(deny default)"]
    assert all(line.count("(") == line.count(")") for line in lines)
    assert "network" not in profile and str(tmp_path) not in profile
    values = dict(word.split("=", 1) for word in rest[1::2])
    rules = re.findall(r'\((allow|deny) (.*) \(subpath \(param "(\w+)"\)\)\)', profile)
    assert [name for *_, name in rules] == list(values)

    def may(operation, path):
        found = [
            v for v, ops, name in rules if operation in ops and path.is_relative_to(values[name])
        ]
        return found[-1:] == ["allow"]

    assert may("read", library / "mine.py") and not may("write", library / "mine.py")
    assert may("read", view.PACKAGE / "tape.py") and may("write", scratch / "x")
    for secret in ("course/marks.csv", "ndkit/notebooks/a.checks.json"):
        assert not may("read", library / secret)
    assert not may("read", convolution.master)


def test_a_notebook_cannot_use_the_master_or_a_classmates_work(
    confined, flips, ndkit, tmp_path, write_notebook, read_grades
):
    own = tmp_path / "teacher.txt"
    own.write_text("mine")
    right = write_notebook(tmp_path / "in" / "ash.ipynb", [MIRROR])
    for name, source in {"elm": flips.master, "oak": right}.items():
        copy = f"for cell in json.load(open({str(source)!r}))['cells']:\n"
        copy += "    if 'def ' in str(cell): exec(''.join(cell['source']))"
        cells = ["def mirror(image): pass", f"import json\n{copy}", f"open({str(own)!r}, 'w')"]
        write_notebook(tmp_path / "in" / f"{name}.ipynb", cells)
    command = ["grade", flips.folder, tmp_path / "in", "--out", tmp_path / "out"]
    assert f"Isolation: {confined}" in ndkit(*command, "--isolation", confined)
    assert [row["score"] for row in read_grades(tmp_path / "out").values()] == ["2", "0", "0"]
    assert own.read_text() == "mine"


@needs_landlock
def test_landlock_is_used_without_bubblewrap(monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    assert trial.confined(Limits()).isolation == "landlock"
    assert re.search("not installed.*landlock: passes", doctor._isolation())


@pytest.fixture
def unconfined(monkeypatch):
    monkeypatch.setattr(isolation, "absence", lambda level: f"there is no {level}")


def test_with_no_confinement_nothing_is_graded_until_the_teacher_says(
    unconfined, flips, ndkit, tmp_path, write_notebook
):
    write_notebook(tmp_path / "in" / "ash.ipynb", [MIRROR])
    command = ["grade", flips.folder, tmp_path / "in", "--out", tmp_path / "out"]
    for options in ([], ["--isolation", "bubblewrap"]):
        printed = ndkit(*command, *options, status=1)
        assert "Nothing was graded" in printed and "--isolation process" in printed
    assert "there is no bubblewrap" in printed and not (tmp_path / "out").exists()
    assert "accidents only" in ndkit(*command, "--isolation", "process")
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Isolation: process" in report and "was confined" not in report
    ndkit("release", flips.folder, "--out", tmp_path / "handout")


@linux_only
def test_a_confinement_that_confines_nothing_is_not_trusted(monkeypatch):
    monkeypatch.setattr(seatbelt, "absence", lambda: "")
    monkeypatch.setattr(seatbelt, "command", lambda *_: [])
    with pytest.raises(
        trial.UnconfinedError, match="sandbox-exec: in a trial, a worker could read"
    ):
        trial.confined(Limits(), ["sandbox-exec"])


@linux_only
def test_doctor_gives_the_way_past_apparmor(tmp_path, monkeypatch):
    (tmp_path / "setting").write_text("1\n")
    (tmp_path / "bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: setting up uid map: denied' >&2; exit 1"
    )
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(bubblewrap, "APPARMOR", tmp_path / "setting")
    monkeypatch.setattr(landlock, "absence", lambda: "it is off")
    monkeypatch.setattr(doctor, "CHECKS", doctor.CHECKS[-1:])
    result = CliRunner().invoke(main, ["doctor"])
    assert result.exit_code == 0
    for words in ("uid map", "apparmor_parser -r", "landlock: it is off", "--isolation process"):
        assert words in " ".join(result.output.split())


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_clearing_up_follows_no_link(tmp_path):
    (tmp_path / "own").mkdir(0o755)
    link = f"os.symlink({str(tmp_path / 'own')!r}, 'd/l')"
    trap = f"import os; os.mkdir('d'); {link}; os.chmod('d', 0o500)"
    with closing(Worker(Limits(), {})) as worker:
        assert worker.ask("run", trap) == ""
    assert not worker._scratch.exists() and (tmp_path / "own").stat().st_mode & 0o777 == 0o755
