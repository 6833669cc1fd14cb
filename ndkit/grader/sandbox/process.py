"""Starting a worker, asking it things under limits, and ending it with all that it started."""

import contextlib
import json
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
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import psutil

from ndkit.errors import MXNetError
from ndkit.grader.sandbox import isolation

POLL = 0.2
STARTING = 60.0  # seconds for Python to start, or for one import
PATIENCE = 20  # however busy the machine, nothing waits for more than this many timeouts
REPLY_BYTES = 32 * 2**20
MARK = "NDKIT_WORKER"
# Imports make no garbage, and looking for it would take a tenth of their time.
START = f"import gc; gc.disable(); from {__package__}.worker import main; gc.freeze(); main()"


@dataclass(frozen=True)
class Limits:
    timeout: float = 10.0
    memory: int = 2048  # megabytes
    sandbox: bool = False
    hidden: Sequence[Path] = ()  # folders to keep out of the sandbox
    user: str | None = None  # to run as, if this process is root
    cancelled: threading.Event = field(default_factory=threading.Event, repr=False)


class Stopped(Exception):
    """The student's code broke a limit or crashed, and the worker is gone."""


class Worker:
    """A process in a new temporary folder, holding copies of `files` (new name: original)."""

    def __init__(self, limits: Limits, files: Mapping[str, Path]) -> None:
        self.limits = limits
        self.spent = 0.0
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._scratch = TemporaryDirectory(prefix="ndkit-worker-", ignore_cleanup_errors=True)
        scratch = Path(self._scratch.name)
        (scratch / "notebook").mkdir()
        for name, original in files.items():
            (scratch / "notebook" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, scratch / "notebook" / name)
        if limits.user:
            for path in [scratch, *scratch.rglob("*")]:
                shutil.chown(path, limits.user)
        with TemporaryFile() as errors:
            self._start(scratch, errors)
            try:
                self._wait(STARTING)
            except Stopped as stop:
                errors.seek(0)
                said = errors.read()[-500:].decode(errors="replace")
                raise MXNetError(f"A worker could not start: it {stop}. {said}") from None

    def _start(self, scratch: Path, errors: IO[bytes]) -> None:
        sandbox = self.limits.sandbox
        arguments = ["-c", START, str(self.limits.memory)]
        home = "/tmp" if sandbox else str(scratch)
        self._born = time.time()
        self._process = subprocess.Popen(
            isolation.command(arguments, scratch, self.limits.hidden if sandbox else None),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=scratch / "notebook",
            env=isolation.environment(home) | {MARK: self._scratch.name},
            start_new_session=True,
            user=self.limits.user,
        )
        assert self._process.stdin
        self._requests = self._process.stdin
        self._root = psutil.Process(self._process.pid)
        threading.Thread(target=self._read, args=[self._process.stdout], daemon=True).start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while True:
                line = pipe.readline(REPLY_BYTES)
                self._replies.put(line)
                if not line.endswith(b"\n") or self._replies.qsize() > 1:
                    return

    def ask(self, *request: Any, timeout: float = 0) -> Any:
        """Send a request and return the reply. Raises Stopped."""
        with contextlib.suppress(OSError):  # a worker that has died is noticed below
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()
        return self._wait(max(timeout, self.limits.timeout))

    def _wait(self, timeout: float) -> Any:
        try:
            line = self._next_line(timeout)
            if len(line) == REPLY_BYTES:
                raise Stopped(f"returned more than {REPLY_BYTES // 2**20} MB")
            return json.loads(line)
        except (ValueError, RecursionError):
            self.close()
            raise Stopped("crashed Python") from None
        except BaseException:
            self.close()
            raise

    def _next_line(self, timeout: float) -> bytes:
        """Time spent computing or sleeping counts towards `timeout`. Time spent waiting for a
        free processor does not, so a busy machine costs no one marks."""
        started = last = time.monotonic()
        used, cpu_before = 0.0, None
        while used < timeout and last - started < PATIENCE * timeout:
            if self.limits.cancelled.is_set():
                raise KeyboardInterrupt
            with contextlib.suppress(queue.Empty):
                return self._replies.get(timeout=POLL)
            if self._process.poll() is not None:
                return b""
            cpu, memory, awake = self._usage()
            if memory > self.limits.memory * 2**20:
                raise Stopped(f"used more than {self.limits.memory} MB of memory")
            now = time.monotonic()
            computing = POLL if cpu_before is None else max(0.0, cpu - cpu_before)
            step = computing if awake else min(now - last, 2 * POLL)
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

    def close(self) -> None:
        """End the worker and every process that it started, and delete its folder."""
        # The sandbox dies as a whole. Otherwise, look for the family while its head is alive.
        family = [self._root] if self.limits.sandbox else self._family()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in family + ([] if self.limits.sandbox else self._strays()):
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            self._requests.close()
        self._scratch.cleanup()

    def _strays(self) -> list[psutil.Process]:
        """Descendants that have left the family. They still carry its environment variable."""
        strays = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                is_new = process.create_time() > self._born - 5
                if is_new and process.environ().get(MARK) == self._scratch.name:
                    strays.append(process)
        return strays
