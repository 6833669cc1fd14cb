"""What a student's code can and cannot do to the machine, and to the rest of the run."""

import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from ndkit.grader import examiner
from ndkit.grader.judge.plain_data import to_json
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox import isolation
from ndkit.grader.sandbox.process import Limits, Stopped, Worker

MIRROR = "def mirror(image): return image[:, ::-1]"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


@pytest.fixture
def bubblewrap():
    if problem := isolation.bubblewrap_problem():
        pytest.skip(problem)


@pytest.fixture(params=["process", "bubblewrap"])
def sandbox(request):
    if request.param == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    return request.param == "bubblewrap"


def run(worker, source):
    """The error that a statement raises in the worker, or ""."""
    return worker.ask("run", source, 1, "other", [])


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def running_with(word):
    return [
        p for p in psutil.process_iter(["cmdline"]) if word in " ".join(p.info["cmdline"] or ())
    ]


def test_no_child_outlives_its_worker(sandbox):
    word = uuid.uuid4().hex
    sleeper = [sys.executable, "-c", "import time; time.sleep(90)", word]
    daemon = f"import subprocess; subprocess.Popen({sleeper}, start_new_session=True)"
    with closing(Worker(Limits(sandbox=sandbox), {})) as worker:
        assert run(worker, daemon) == ""
        assert running_with(word)
        with pytest.raises(Stopped, match="crashed"):
            run(worker, "import os; os._exit(0)")
    eventually(lambda: not running_with(word))


def test_the_sandbox_hides_files_and_the_network(bubblewrap, convolution, tmp_path):
    (tmp_path / "marks.csv").write_text("secret")
    inside_python = Path(pytest.__file__).parent
    limits = Limits(sandbox=True, hidden=[inside_python])
    with socket.create_server(("127.0.0.1", 0)) as server, closing(Worker(limits, {})) as worker:
        for path in (convolution.master, tmp_path / "marks.csv", pytest.__file__):
            assert run(worker, f"open({str(path)!r})").startswith("FileNotFoundError")
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        assert run(worker, connect).startswith("ConnectionRefusedError")
        assert "Read-only" in run(worker, f"open({str(isolation.PACKAGE / 'x')!r}, 'w')")
        assert run(worker, "open('mine.txt', 'w').write('x')") == ""


def test_a_worker_gets_inputs_and_nothing_else(flips, monkeypatch):
    monkeypatch.setenv("COURSE_SECRET", "1")
    requests, ask = [], Worker.ask

    def spy(worker, *request, **options):
        requests.append(request)
        return ask(worker, *request, **options)

    monkeypatch.setattr(Worker, "ask", spy)
    probe = "import os; assert 'COURSE_SECRET' not in os.environ and not os.listdir()"
    cells = [Cell("code", probe), Cell("code", "def mirror(image): return image")]
    assert examiner.mark_cells(flips, cells, Limits()).errors == []
    case = flips.keys[0].cases[-1]
    assert to_json(case.args)[0]["array"][2] in str(requests)
    assert to_json(case.expected.value)["array"][2] not in str(requests)
    assert "::-1" not in str(requests)


def test_memory_counts_children():
    hog = "import time; x = bytearray(b'x') * 90 * 2**20; time.sleep(60)"
    children = f"[subprocess.Popen([sys.executable, '-c', {hog!r}]) for _ in range(3)][0].wait()"
    with closing(Worker(Limits(30, 300), {})) as worker, pytest.raises(Stopped, match="300 MB"):
        run(worker, f"import subprocess, sys\n{children}")


def test_a_result_is_capped(flips):
    cells = [Cell("code", "def mirror(image): return np.zeros(2**22)")]
    verdict = examiner.mark_cells(flips, cells, Limits()).verdicts["mirror"]
    assert "returned more than 32 MB" in verdict.message


def test_memory_that_a_stopped_cell_held_is_given_back(flips):
    hoard = "heap = []\nwhile True: heap.append(np.ones(10**6))"
    answer = "def mirror(image): return np.ones(10**7)[0] * image[:, ::-1]"
    cells = [Cell("code", hoard), Cell("code", answer)]
    result = examiner.mark_cells(flips, cells, Limits(memory=400))
    assert result.verdicts["mirror"].state == "passed"
    assert "more than 400 MB" in result.stops[0]


def test_many_hangs_cost_a_bounded_time(flips):
    cells = [Cell("code", "while True: pass")] * 50 + [Cell("code", MIRROR)]
    result = examiner.mark_cells(flips, cells, Limits(timeout=0.3))
    assert result.verdicts["mirror"].state == "passed"
    assert result.stops[-1].startswith("47 more statements")


@posix_only
def test_waiting_for_a_busy_processor_is_not_held_against_a_student(monkeypatch):
    """The worker is held for longer than its limit, and reported as waiting to run."""
    with closing(Worker(Limits(timeout=0.5), {})) as worker:
        monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
        process = worker._root
        process.suspend()
        threading.Timer(1.2, process.resume).start()
        assert run(worker, "1 + 1") == ""


def test_bubblewrap_can_be_required(flips, ndkit, tmp_path, write_notebook, monkeypatch):
    monkeypatch.setattr(isolation, "bubblewrap_problem", lambda: "bubblewrap is not installed")
    write_notebook(tmp_path / "in" / "student-a.ipynb", [MIRROR])
    command = ["grade", flips.folder, tmp_path / "in", "--out", tmp_path / "out"]
    assert "not installed" in ndkit(*command, "--isolation", "bubblewrap", status=1)
    assert not (tmp_path / "out").exists()
    assert "accidents only" in ndkit(*command)
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Isolation: process" in report and "sandbox" not in report


@posix_only
def test_an_interrupted_run_resumes(flips, ndkit, tmp_path, write_notebook, read_grades):
    out = tmp_path / "out"
    write_notebook(tmp_path / "in" / "student-a.ipynb", [MIRROR])
    write_notebook(tmp_path / "in" / "student-b.ipynb", ["import time; time.sleep(50)", MIRROR])
    command = ["grade", flips.folder, tmp_path / "in", "--out", out, "--timeout", "60"]
    process = psutil.Popen([sys.executable, "-m", "ndkit", *command], stderr=subprocess.PIPE)
    eventually(lambda: list(out.glob(".graded/*.json")) and process.children())
    family = process.children(recursive=True)
    process.send_signal(signal.SIGTERM)
    assert b"again to resume" in process.communicate()[1]
    eventually(lambda: not any(map(_alive, family)))

    write_notebook(tmp_path / "in" / "student-b.ipynb", ["def mirror(image): return image"])
    assert "(1 kept from an earlier run)" in ndkit(*command)
    assert [row["score"] for row in read_grades(out).values()] == ["2", "0"]


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
