"""Reading a notebook, and cutting its code into statements that can be run one at a time.

A student's cell may fail, hang or not parse, and still hold a good answer. Taken by statements,
a fault costs only the statement that it is in.
"""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ndkit.errors import FormatError

MAX_BYTES = 200 * 2**20
MAX_CODE = 2**20  # characters in all code cells
SPAN = 40  # unindented lines that one statement of a broken cell may have

# Cell magics whose body is ordinary Python.
_WRAPPER = re.compile(r"\A\s*%%(time|timeit|capture|prun)\b.*")
_CONTINUES = re.compile(r"$|[\s#)\]}]|(else|elif|except|finally)\b")


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "markdown" or "raw"
    source: str
    id: str = ""
    attachments: Any = None  # pictures pasted into a text cell


@dataclass(frozen=True)
class Statement:
    cell: int  # counted from 1, over all cells; 0 for what the grader adds
    line: int
    source: str
    kind: str  # "import", "definition", "stub", "constant", "assignment", "other" or "broken"
    name: str = ""  # of the function or class that it defines
    error: str = ""  # why a broken one does not parse

    @property
    def first_line(self) -> str:
        return self.source.strip().partition("\n")[0][:120]


def read(path: Path, name: str = "") -> list[Cell]:
    """The cells. Nothing else is looked at, so odd metadata, ids and outputs do no harm."""
    name = name or path.name
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"{name} is over {MAX_BYTES // 2**20} MB. Clear its outputs.")
    try:
        cells = [_cell(cell) for cell in json.loads(path.read_bytes())["cells"]]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise FormatError(
            f"{name} is not a whole Jupyter notebook ({type(error).__name__}: {error})."
        ) from None
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > MAX_CODE:
        raise FormatError(f"{name} has over {MAX_CODE:,} characters of code.")
    return cells


def _cell(stored: dict[str, Any]) -> Cell:
    kind, source = stored["cell_type"], "".join(stored.get("source", ""))
    source = source.replace("\r\n", "\n").encode(errors="replace").decode()
    return Cell(kind, source, str(stored.get("id", "")), stored.get("attachments"))


def statements(cells: list[Cell]) -> list[Statement]:
    found = []
    for number, cell in enumerate(cells, 1):
        if cell.kind == "code":
            found += _split(_WRAPPER.sub("pass", cell.source, count=1), number)
    return found


def names_used(statement: Statement) -> list[str]:
    """The variables that a statement reads, less those that a loop or a parameter in it binds."""
    try:
        nodes = list(ast.walk(_tree(statement.source)))
    except SyntaxError:
        return []
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return list(dict.fromkeys(node.id for node in names if node.id not in bound))


def _split(source: str, cell: int) -> list[Statement]:
    try:
        return _parse(source, cell, 0)
    except SyntaxError:
        pass
    # Keep each run of lines that parses by itself, starting from the unindented ones.
    lines = source.split("\n")
    starts = [0, *(n for n, line in enumerate(lines) if n and not _CONTINUES.match(line))]
    starts.append(len(lines))
    found, position = [], 0
    while position < len(starts) - 1:
        start, errors = starts[position], []
        for end in range(position + 1, min(position + SPAN, len(starts))):
            try:
                found += _parse("\n".join(lines[start : starts[end]]), cell, start)
                position = end
                break
            except SyntaxError as error:
                errors.append(error)
                if not re.search("never closed|unterminated triple|EOF|invalid syntax", error.msg):
                    break
        if starts[position] == start:
            position += 1
            found.append(_broken(lines[start : starts[position]], errors[0], cell, start))
    return found


def _broken(lines: list[str], error: SyntaxError, cell: int, start: int) -> Statement:
    index = min((error.lineno or 1), len(lines)) - 1
    defined = re.search(r"^\s*(?:def|class)\s+(\w+)", "\n".join(lines), re.MULTILINE)
    message = f"{type(error).__name__}: {error.msg}"
    name = defined[1] if defined else ""
    return Statement(cell, start + index + 1, lines[index], "broken", name, message)


def _parse(source: str, cell: int, offset: int) -> list[Statement]:
    try:
        tree = _tree(source)
    except SyntaxError as error:
        try:  # IPython's own syntax: %magics, !commands, help?, pasted prompts and indents
            from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

            source = TransformerManager().transform_cell(source)
            tree = _tree(source)
        except (SyntaxError, RuntimeError):
            raise error from None
    lines = source.split("\n")
    return [_statement(node, lines, cell, offset) for node in tree.body]


def _tree(source: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from None


def _statement(node: ast.stmt, lines: list[str], cell: int, offset: int) -> Statement:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    own = [line.encode() for line in lines[first - 1 : node.end_lineno]]
    own[-1] = own[-1][: node.end_col_offset]  # columns count bytes
    own[0] = own[0][node.col_offset :]
    source = b"\n".join(own).decode()
    return Statement(cell, offset + first, source, _kind(node), getattr(node, "name", ""))


def _kind(node: ast.stmt) -> str:
    match node:
        case ast.Import() | ast.ImportFrom():
            return "import"
        case ast.FunctionDef(
            body=[ast.Raise(exc=error)] | [ast.Expr(ast.Constant()), ast.Raise(exc=error)]
        ) if error and "NotImplementedError" in ast.dump(error):
            return "stub"
        case ast.FunctionDef() | ast.ClassDef():
            return "definition"
        case ast.Assign() | ast.AnnAssign():
            calls = any(isinstance(part, ast.Call) for part in ast.walk(node))
            return "assignment" if calls else "constant"
    return "other"
