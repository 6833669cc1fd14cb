"""Running a notebook's statements. Plain Python needs nothing more than `exec`, and IPython, which
takes longer to load than most notebooks take to mark, is started only for those that use it."""

import __future__

import ast
import importlib
import linecache
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ndkit import grader

# Magics that only install, show or debug. Run here, they would waste time or wait for a person.
IDLE = """pip conda mamba micromamba uv matplotlib config pinfo pinfo2 psearch debug pdb edit
autosave clear""".split()
INSTALLING = r"""['" ]*(sudo |\S{1,200} -m )?(pip3?|conda|mamba|uv|apt|apt-get) """
_IDLE = re.compile(
    rf"get_ipython\(\)\.(run_line_magic\('({'|'.join(IDLE)}|timeit)',|system\({INSTALLING}).*\)"
)
_OF_IPYTHON = re.compile(r"get_ipython|\bawait\b|\basync\b")  # magics become calls of the first
_EARLIER_RESULT = re.compile(r"\b(_{1,3}|_\d+|Out|In)\b")
# A student's Python may be newer than this one, and leave annotations unevaluated.
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


def is_idle(source: str) -> bool:
    """Whether a statement does nothing that an answer could depend on."""
    return bool(_IDLE.fullmatch(source))


def needs_ipython(sources: Iterable[str]) -> bool:
    active = (source for source in sources if not is_idle(source))
    return any(_OF_IPYTHON.search(source) or _reads_earlier_result(source) for source in active)


def _reads_earlier_result(source: str) -> bool:
    try:
        nodes = ast.walk(ast.parse(source)) if _EARLIER_RESULT.search(source) else ()
    except (SyntaxError, ValueError, RecursionError):
        return False
    names = [
        one for one in nodes if isinstance(one, ast.Name) and _EARLIER_RESULT.fullmatch(one.id)
    ]
    return bool(names) and all(isinstance(name.ctx, ast.Load) for name in names)


def nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _passes(function: Any) -> bool:
    return True


@contextmanager
def without_checks() -> Iterator[None]:
    """In the block, `check` and `hint` do nothing, however they are imported."""
    names = vars(grader)
    before: dict[str, Any] = {name: names[name] for name in ("check", "hint") if name in names}
    names.update(check=_passes, hint=_passes)
    try:
        yield
    finally:
        del names["check"], names["hint"]
        names.update(before)


class Shell:
    """A notebook's variables. Unless it `is_confined`, `!` commands are skipped."""

    def __init__(self, variables: dict[str, Any], is_confined: bool = False) -> None:
        self.variables, self.is_confined = variables, is_confined
        self.count = 0
        self._ipython: Any = None
        variables["__name__"] = "__main__"
        variables.update(get_ipython=self.ipython, display=nothing, check=_passes, hint=_passes)

    def ipython(self) -> Any:
        """IPython's own shell, which runs every statement from now on."""
        if self._ipython is None:
            module = importlib.import_module(f"{__package__}.ipython_shell")
            self._ipython = module.start(self.variables, self.is_confined)
        return self._ipython

    def run(self, source: str, ends_cell: bool = False) -> None:
        if is_idle(source):
            return
        if self._ipython is not None:
            self._ipython.run_statement(source, ends_cell)
            return
        self.count += 1
        name = f"<notebook {id(self)} {self.count}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        exec(compile(source, name, "exec", LAZY_ANNOTATIONS), self.variables)
