"""A student's notebook, running in a worker. If a statement or a call has to be stopped, a new
worker runs the notebook again without it."""

import functools
import importlib
from collections.abc import Mapping
from pathlib import Path

from ndkit.errors import MXNetError
from ndkit.grader.judge.answer_key import ANSWER_SEED, Case, Key
from ndkit.grader.judge.calling import Outcome
from ndkit.grader.judge.plain_data import from_json, to_json
from ndkit.grader.notebook import Statement
from ndkit.grader.sandbox.process import STARTING, Limits, Stopped, Worker

# After so many stops, statements of a kind are no longer tried. Definitions always are.
STOPS_ALLOWED = {"other": 3, "assignment": 6}
MOST_STOPS = 12
BUDGET = 6  # timeouts that a notebook's slow statements may add up to, before that counts as a stop


class Session:
    def __init__(
        self,
        statements: list[Statement],
        names: list[str],
        limits: Limits,
        files: Mapping[str, Path],
    ) -> None:
        self.statements, self.names, self.limits, self.files = statements, names, limits, files
        self.stopped: dict[Statement, str] = {}  # with the reason
        self.failed: dict[Statement, str] = {}  # with the error
        self.skipped: list[Statement] = []
        self.defined: dict[str, list[int]] = {}  # the cells that define each answer
        self._worker: Worker | None = None
        if any("matplotlib" in statement.source for statement in statements):
            self.files = {**files, **_font_cache()}

    def start(self) -> Worker:
        """The worker, once it has run the notebook."""
        while self._worker is None:
            if len(self.stopped) >= MOST_STOPS:
                raise MXNetError(f"The notebook had to be stopped {MOST_STOPS} times.")
            self._worker = Worker(self.limits, self.files)
            self._run_notebook(self._worker)
        return self._worker

    def _run_notebook(self, worker: Worker) -> None:
        self.failed, self.skipped = {}, []
        statement = self.statements[0]
        try:
            for statement in self.statements:
                self._run(worker, statement)
            # Cells are often run out of order, so a name may be defined further down.
            for statement, error in list(self.failed.items()):
                if error.startswith("NameError") and statement.kind != "other":
                    self._run(worker, statement)
            self.defined = worker.ask("finish")
        except Stopped as stop:
            if statement in self.stopped:
                raise MXNetError(f"The notebook {stop}, in no cell in particular.") from None
            self.stopped[statement] = str(stop)
            self._worker = None

    def _run(self, worker: Worker, statement: Statement) -> None:
        if statement.kind == "broken" or statement in self.stopped:
            return
        stops = len(self.stopped) + 3 * int(worker.spent / (BUDGET * self.limits.timeout + 30))
        if stops >= STOPS_ALLOWED.get(statement.kind, MOST_STOPS):
            self.skipped.append(statement)
            return
        request = (statement.source, statement.cell, statement.kind, self.names)
        error = worker.ask("run", *request, timeout=STARTING * (statement.kind == "import"))
        self._check_memory(worker, str(error))
        self.failed.pop(statement, None)
        if error:
            self.failed[statement] = str(error)

    def call(self, key: Key, case: Case, version: int | None = None) -> Outcome:
        request = (key.name, version, to_json(case.args), vars(key.plan), ANSWER_SEED)
        worker = self.start()
        try:
            value, changed, *texts = from_json(worker.ask("call", *request))
            problem, message, line = (str(text)[:1000] for text in texts)
            self._check_memory(worker, message)
        except Stopped as stop:
            self._worker = None
            return Outcome(problem="stopped", message=f"The call {stop}.")
        return Outcome(value, changed, problem, message, line)

    def _check_memory(self, worker: Worker, error: str) -> None:
        """Code that ran out of memory may still hold it all, and leave none for the answers."""
        if error.startswith("MemoryError"):
            worker.close()
            raise Stopped(f"needed more than {self.limits.memory} MB of memory")

    def close(self) -> None:
        if self._worker:
            self._worker.close()


@functools.cache
def _font_cache() -> dict[str, Path]:
    """matplotlib's list of fonts, for a worker's home. Each would take seconds to make its own."""
    importlib.import_module("matplotlib.font_manager")
    folder = Path(importlib.import_module("matplotlib").get_cachedir())
    return {f"../{path.name}": path for path in folder.glob("fontlist-*.json")}
