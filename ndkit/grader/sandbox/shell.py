"""Just enough of Jupyter to run a notebook's statements, and far quicker to start than a kernel.

Magics and shell commands are skipped, except those that run or write Python code. Nothing is
shown, `input()` meets the end of its input, and `check` and `hint` do nothing.
"""

import __future__

import linecache
import re
from pathlib import Path
from typing import Any

_CHECKS = re.compile(r"from\s+ndkit\.grader\s+import|(\w+\.)*(check|hint)\(\w*\)$")


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


class Shell:
    """A notebook's variables, and what `get_ipython()` returns to its transformed magics."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables
        self.count = 0
        variables["__name__"] = "__main__"
        variables.update(get_ipython=lambda: self, display=_nothing, check=_nothing, hint=_nothing)

    def run(self, source: str) -> None:
        if _CHECKS.match(source) and self.variables.get("check") is _nothing:
            return
        self.count += 1
        name = f"<notebook {id(self)} {self.count}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        # A __future__ import would reach only its own statement, so every one gets this.
        exec(compile(source, name, "exec", __future__.annotations.compiler_flag), self.variables)

    def run_line_magic(self, name: str, line: str) -> Any:
        if name == "run":
            self.run(Path(line.split()[-1]).with_suffix(".py").read_text(encoding="utf-8"))
        elif name == "time":
            try:
                expression = compile(line, "<time>", "eval")
            except SyntaxError:
                return self.run(line)
            return eval(expression, self.variables)
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("writefile", "file"):
            *options, path = line.split()
            with Path(path).open("a" if options else "w", encoding="utf-8") as file:
                file.write(body)

    system = getoutput = staticmethod(_nothing)
