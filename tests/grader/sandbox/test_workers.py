"""What a student's code can and cannot do to the machine, and to the rest of the run."""

import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from ndkit.grader import examiner
from ndkit.grader.judge.plain_data import to_json
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox.process import Disturbed, Limits, Stopped, Worker

MIRROR = "def mirror(image): return image[:, ::-1]"
SEND = Worker.send
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


def run(worker, source):
    """The error that a statement raises in the worker, or ""."""
    return worker.ask("run", source)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def running_with(word):
    return [
        p for p in psutil.process_iter(["cmdline"]) if word in " ".join(p.info["cmdline"] or ())
    ]


def test_no_child_outlives_its_worker(level):
    word = uuid.uuid4().hex
    sleeper = [sys.executable, "-c", "import time; time.sleep(90)", word]
    daemon = f"import subprocess; subprocess.Popen({sleeper}, start_new_session=True)"
    with closing(Worker(Limits(isolation=level), {})) as worker:
        assert run(worker, daemon) == ""
        assert running_with(word)
        with pytest.raises(Stopped, match="crashed"):
            run(worker, "import os; os._exit(0)")
    eventually(lambda: not running_with(word))


def test_a_worker_gets_inputs_and_nothing_else(flips, monkeypatch):
    monkeypatch.setenv("COURSE_SECRET", "1")
    requests = []

    def spy(worker, *request):
        requests.append(request)
        SEND(worker, *request)

    monkeypatch.setattr(Worker, "send", spy)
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


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_worker_that_is_killed_is_not_said_to_have_crashed(level, name):
    with closing(Worker(Limits(isolation=level), {})) as worker:
        worker.send("run", "import time; time.sleep(60)")
        worker._family()[-1].send_signal(getattr(signal, name))
        with pytest.raises(Disturbed, match="killed from outside"):
            worker.reply()


@pytest.fixture
def disturbed_class(flips, ndkit, tmp_path, write_notebook, read_grades, monkeypatch):
    """Grade two right answers, after `disturb(worker)` has had its way before each call."""

    def grade(disturb, *options):
        def send(worker, action, *request):
            if action == "call":
                disturb(worker)
            SEND(worker, action, *request)

        monkeypatch.setattr(Worker, "send", send)
        for name in ("ash", "oak"):
            write_notebook(tmp_path / "in" / f"{name}.ipynb", [f"# {name}", MIRROR])
        options += ("--isolation", "process", "--jobs", 2)
        ndkit("grade", flips.folder, tmp_path / "in", "--out", tmp_path / "out", *options)
        return [(row["score"], row["status"]) for row in read_grades(tmp_path / "out").values()]

    return grade


@posix_only
def test_a_stopped_call_is_tried_again_alone(disturbed_class):
    workers, company = [], []

    def hold_the_first_two(worker):
        workers.extend({worker} - set(workers))
        if workers.index(worker) < 2:
            worker._root.suspend()
        else:
            company.extend(one for one in workers if one is not worker and not one._is_closed)

    assert disturbed_class(hold_the_first_two, "--timeout", 0.3) == [("2", "graded")] * 2
    assert len(workers) == 4 and not company


@posix_only
def test_a_worker_that_is_killed_every_time_leaves_the_mark_open(disturbed_class):
    assert disturbed_class(lambda worker: worker._root.kill()) == [("", "incomplete")] * 2
    assert disturbed_class(lambda worker: None) == [("2", "graded")] * 2


def test_a_full_disk_leaves_the_mark_open(flips, monkeypatch):
    answer = Cell("code", "import mine\ndef mirror(image): return image[:, :: mine.STEP]")
    full = "open('mine.py', 'w')\nraise OSError(28, 'No space left on device')"
    marking = examiner.mark_cells(flips, [Cell("code", full), answer], Limits())
    assert "disk is full" in marking.ungraded["mirror"] and marking.is_shaky
    silent = [Cell("code", "open('mine.py', 'w')"), answer]
    assert examiner.mark_cells(flips, silent, Limits()).ungraded == {}
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    assert "disk is full" in examiner.mark_cells(flips, silent, Limits()).ungraded["mirror"]


@pytest.mark.parametrize("reply", [[None, None, "passed", "", ""], {"array": ["x", [], ""]}])
def test_a_forged_reply_earns_nothing(flips, reply):
    forge = f"import ndkit.grader.sandbox.worker as w; w.to_json = lambda _: {reply!r}"
    cells = [Cell("code", forge), Cell("code", "def mirror(image): pass")]
    verdict = examiner.mark_cells(flips, cells, Limits()).verdicts["mirror"]
    assert (verdict.state, verdict.message) == ("error", "The result could not be read.")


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
