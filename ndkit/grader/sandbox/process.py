"""Starting a worker, asking it things under limits, and ending it with all that it started."""

import contextlib
import json
import math
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import IO, Any

import psutil

from ndkit.errors import MXNetError
from ndkit.grader.sandbox import isolation

POLL = 0.2
STARTING = 60.0  # seconds for Python to start, or for one import
PATIENCE = 20  # however busy the machine, nothing waits for more than this many timeouts
REPLY_BYTES = 32 * 2**20
OUT_OF_TIME = "ran past the time allowed for the whole submission"
# Imports make no garbage, and looking for it would take a tenth of their time.
START = f"import gc; gc.disable(); from {__package__}.worker import main; gc.freeze(); main()"
# Exit statuses after SIGHUP, SIGINT, SIGKILL and SIGTERM, as Python and bubblewrap give them, and
# after Ctrl+C on Windows. A crash gives others.
_KILLED = {*(status for number in (1, 2, 9, 15) for status in (-number, 128 + number)), 0xC000013A}
_ALLOWED_NAME = str.maketrans(dict.fromkeys('?*"<>|' if sys.platform == "win32" else "", "_"))


@dataclass(frozen=True)
class Limits:
    timeout: float = 10.0
    memory: int = 2048  # megabytes
    isolation: str = "process"  # one of isolation.LEVELS. For students' code, trial.py chooses
    hidden: Sequence[Path] = ()  # to keep out of sight, even inside Python's own folders
    deadline: float = math.inf  # for all work, by time.monotonic
    cancelled: threading.Event = field(default_factory=threading.Event, repr=False)

    @property
    def is_confined(self) -> bool:
        return self.isolation != "process"


class Stopped(Exception):
    """The student's code broke a limit or crashed, and the worker is gone."""


class Disturbed(Stopped):
    """The worker is gone, for a reason that may be the machine's and not the student's."""


class Worker:
    """A process in a new temporary folder, holding copies of `files` (new name: original)."""

    def __init__(self, limits: Limits, files: Mapping[str, Path]) -> None:
        self.limits = limits
        self.spent = 0.0
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._expected = threading.Semaphore()  # replies that may be read, so none can pile up
        self._scratch = Path(mkdtemp(prefix="ndkit-worker-"))
        try:
            (self._scratch / "notebook").mkdir()
            for name, original in files.items():
                copy = self._scratch / "notebook" / name.translate(_ALLOWED_NAME)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(original, copy)
            with TemporaryFile() as errors:
                self._start(errors)
        except BaseException:
            _remove(self._scratch)
            raise

    def _start(self, errors: IO[bytes]) -> None:
        level, code = self.limits.isolation, [START, str(self.limits.memory)]
        self._born, self._is_closed = time.time(), False
        self._process = isolation.start(level, code, self._scratch, self.limits.hidden, errors)
        self._root = psutil.Process(self._process.pid)
        threading.Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        threading.Thread(target=self._read, args=[self._process.stdout], daemon=True).start()
        try:
            self.reply(STARTING)
        except Stopped as stop:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip().rpartition("\n")[2][-300:]
            raise MXNetError(f"A worker could not start: {said or f'it {stop}'}") from None

    def _write(self, pipe: IO[bytes]) -> None:
        """In a thread, as a worker may never read it. One that has died is noticed elsewhere."""
        with contextlib.suppress(OSError), pipe:
            for line in iter(self._requests.get, b""):
                pipe.write(line)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while self._expected.acquire() and not self._is_closed:
                self._replies.put(pipe.readline(REPLY_BYTES))

    def send(self, *request: Any) -> None:
        self._requests.put(json.dumps(request).encode() + b"\n")

    def ask(self, *request: Any, timeout: float = 0) -> Any:
        """Send a request and return the reply. Raises Stopped."""
        self.send(*request)
        return self.reply(timeout)

    def reply(self, timeout: float = 0) -> Any:
        """The next reply. It may take the usual time, or `timeout` if that is longer."""
        try:
            line = self._next_line(max(timeout, self.limits.timeout))
            self._expected.release()
            if len(line) == REPLY_BYTES:
                raise Stopped(f"returned more than {REPLY_BYTES // 2**20} MB")
            with contextlib.suppress(ValueError, RecursionError):
                return json.loads(line)
            with contextlib.suppress(subprocess.TimeoutExpired):
                if self._process.wait(5 * POLL) in _KILLED:
                    raise Disturbed("was killed from outside, perhaps for want of memory")
            raise Stopped("crashed Python")
        except BaseException:
            self.close()
            raise

    def _next_line(self, timeout: float) -> bytes:
        """Time spent computing or sleeping counts towards `timeout`. Time spent waiting for a
        free processor does not, so a busy machine costs no one marks."""
        started = last = time.monotonic()
        used, cpu_before = 0.0, None
        while used < timeout:
            if self.limits.cancelled.is_set():
                raise KeyboardInterrupt
            if last > self.limits.deadline:
                raise Disturbed(OUT_OF_TIME)
            if last - started > PATIENCE * timeout:
                raise Disturbed(f"was still waiting after {last - started:.0f} s")
            with contextlib.suppress(queue.Empty):
                return self._replies.get(timeout=POLL)
            if self._process.poll() is not None and self._replies.empty():
                return b""
            cpu, memory, awake = self._usage()
            if memory > self.limits.memory * 2**20:
                raise Stopped(f"used more than {self.limits.memory} MB of memory")
            now = time.monotonic()
            computing = 0.0 if cpu_before is None else max(0.0, cpu - cpu_before)
            is_asleep = cpu_before is not None and not awake and not computing
            step = min(now - last, 2 * POLL) if is_asleep else computing
            used, self.spent, cpu_before, last = used + step, self.spent + step, cpu, now
        raise Stopped(f"ran for more than {timeout:g} s")

    def _family(self) -> list[psutil.Process]:
        try:
            return [self._root, *self._root.children(recursive=True)]
        except psutil.Error:
            return []

    def _usage(self) -> tuple[float, int, bool]:
        """The family's processor time and memory, and whether any of it wants to run."""
        cpu, memory, awake = 0.0, 0, False
        for process in self._family():
            with contextlib.suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
                awake |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return cpu, memory, awake

    def is_disk_full(self) -> bool:
        return shutil.disk_usage(self._scratch.parent).free < 2**20

    def close(self) -> None:
        """End the worker and every process that it started, and delete its folder."""
        if self._is_closed:
            return
        self._is_closed = True
        # Under Linux's confinements, nothing can leave the family that is killed here as a whole.
        may_stray = self.limits.isolation in ("process", "sandbox-exec")
        family = self._family() if may_stray else []
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        _kill(family)
        self._process.wait()
        for _ in range(5 * may_stray):  # a stray may start another just before it is killed
            if not _kill(self._strays()):
                break
        self._requests.put(b"")
        self._expected.release()
        _remove(self._scratch)

    def _strays(self) -> list[psutil.Process]:
        """Descendants that have left the family. They still carry its environment variable."""
        strays = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                is_new = process.create_time() > self._born - 5
                if is_new and process.environ().get(isolation.MARK) == str(self._scratch):
                    strays.append(process)
        return strays


def _kill(processes: list[psutil.Process]) -> bool:
    """Returns whether there were any."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
    return bool(processes)


def _remove(scratch: Path) -> None:
    """Not by TemporaryDirectory, which on some Pythons follows a link to change a file's mode."""
    with contextlib.suppress(OSError, RecursionError):
        scratch.chmod(0o700)
        for parent, folders, _ in os.walk(scratch):
            for path in (Path(parent, name) for name in folders):
                if not path.is_symlink():
                    path.chmod(0o700)
    with contextlib.suppress(RecursionError):
        shutil.rmtree(scratch, ignore_errors=True)
