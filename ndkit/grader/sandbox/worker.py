"""The process that runs a student's code. Its one argument is its memory limit, in megabytes.

It reads one JSON request a line and answers each with one line. It is given the student's
statements and the cases' inputs, and nothing else: the process that started it does the judging.
"""

import gc
import json
import os
import queue
import random
import signal
import sys
import threading
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from ndkit import rng
from ndkit.grader.judge import calling
from ndkit.grader.judge.plain_data import from_json, to_json
from ndkit.grader.sandbox.shell import Shell

FILE_BYTES = 512 * 2**20

# What the student wrote outranks a library function of the same name, imported to compare with,
# and either outranks a copy of the blank that was left further down.
RANKS = {"stub": 0, "import": 1}


@dataclass
class Version:
    """One definition of an answer, with the notebook's variables at the end of its cell."""

    function: Any
    cell: int
    rank: int
    variables: dict[str, Any]


class Notebook:
    def __init__(self, variables: dict[str, Any]) -> None:
        self.shell = Shell(variables)
        self.variables = variables
        self.versions: dict[str, list[Version]] = {}
        self.final: dict[str, Any] = {}

    def run(self, source: str, cell: int, kind: str, names: list[str]) -> str:
        """Run a statement and note which of the answers it defines. Returns its error, if any."""
        before = {name: self.variables.get(name) for name in names}
        error = ""
        try:
            self.shell.run(source)
        except BaseException as fault:
            error = calling.describe(fault)
        for name in names:
            versions = self.versions.setdefault(name, [])
            function, rank = self.variables.get(name), RANKS.get(kind, len(RANKS))
            if callable(function) and function is not before[name]:
                if not versions or rank >= versions[-1].rank:
                    versions[:] = [version for version in versions if version.rank == rank]
                    versions.append(Version(function, cell, rank, {}))
                elif kind == "stub":
                    self.variables[name] = versions[-1].function
            if versions and versions[-1].cell == cell:
                versions[-1].variables = self.variables | {name: versions[-1].function}
        return error

    def finish(self) -> dict[str, list[int]]:
        """The cells in which each answer was defined."""
        last = {name: found[-1].function for name, found in self.versions.items() if found}
        self.final = self.variables | last
        return {name: [version.cell for version in found] for name, found in self.versions.items()}

    def call(self, name: str, version: int | None, args: Any, plan: Any, seed: int) -> Any:
        """Call an answer as the whole notebook leaves it, or as one of its definitions did."""
        state = self.final if version is None else self.versions[name][version].variables
        self.variables.clear()
        self.variables.update(state)
        outcome = calling.run(state[name], from_json(args), calling.Plan(**plan), seed)
        return to_json(list(vars(outcome).values()))


def _limit(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        limits = {"DATA": megabytes * 2**20, "FSIZE": FILE_BYTES, "CORE": 0}
        for name, limit in limits.items():
            which = getattr(resource, f"RLIMIT_{name}")
            hard = resource.getrlimit(which)[1]
            resource.setrlimit(which, (limit if hard < 0 else min(limit, hard),) * 2)


def _listen(pipe: BinaryIO, requests: "queue.SimpleQueue[bytes]") -> None:
    """Pass requests on. If the grader goes away, end this process and its children at once."""
    for line in pipe:
        requests.put(line)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def main() -> None:
    gc.enable()
    # The pipes move aside. What students print is dropped, and input() finds nothing to read.
    pipe, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    _limit(int(sys.argv.pop()))
    for seed in (rng.seed, random.seed, np.random.seed):
        seed(0)
    sys.path.insert(0, "")
    sys.modules["__main__"] = module = type(sys)("__main__")
    notebook, pid = Notebook(vars(module)), os.getpid()
    reply: Any = "ready"
    while os.getpid() == pid:  # a copy that the student's code forked must not answer too
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()
        action, *arguments = json.loads(requests.get())
        reply = getattr(notebook, action)(*arguments)
    os._exit(0)
