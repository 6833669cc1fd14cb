"""Working out an expression that was typed into an explorer.

It is Python, cut down to arithmetic, indexing and nd's ops, so that a slip of the finger in front
of a class cannot touch a file, hang the kernel or fill the memory.
"""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets
import numpy as np

from ndkit import nd
from ndkit.arguments import Array
from ndkit.errors import MXNetError

MAX_CHARACTERS, MAX_NEW_ELEMENTS, MAX_BITS = 500, 100_000, 128
FUNCTIONS = frozenset(
    name for name in nd.__all__ if not name.startswith(("random", "save", "load", "wait", "NDA"))
)
_ATTRIBUTES = (FUNCTIONS - {"array"}) | {"T", "astype", "copy", "detach", "ndim", "shape", "size"}
_GROWING = {"arange", "broadcast_to", "empty", "eye", "full", "linspace", "one_hot", "ones"}
_GROWING |= {"repeat", "tile", "zeros"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def text_box(label: str, text: str) -> ipywidgets.Text:
    """A box for an expression, whose value changes on Enter rather than on every key."""
    style = {"description_width": "1.8em"}
    return ipywidgets.Text(text, description=label, continuous_update=False, style=style)


def parse(text: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise MXNetError(f"An expression has at most {MAX_CHARACTERS} characters. Shorten it.")
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise MXNetError(
            f"Python cannot read {text!r}: {error.msg}. Type one expression, such as 2 * x + 1."
        ) from None


def operands(node: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The two sides of an element-by-element operator, such as + or >."""
    match node:
        case ast.BinOp(left, op, right) if not isinstance(op, ast.MatMult):
            return left, right
        case ast.Compare(left, [_], [right]):
            return left, right
    return None


def evaluate(node: ast.expr | None, names: Mapping[str, Any]) -> Any:
    """The value of a parsed expression. It can use `names`, `nd`, and nd's functions by name."""
    match node:
        case None:
            return None
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return _look_up(name, names)
        case ast.List(items):
            return [evaluate(item, names) for item in items]
        case ast.Tuple(items):
            return tuple(evaluate(item, names) for item in items)
        case ast.Slice(lower, upper, step):
            return slice(*(evaluate(part, names) for part in (lower, upper, step)))
        case ast.Subscript(array, key):
            return evaluate(array, names)[evaluate(key, names)]
        case ast.Attribute(ast.Name("nd"), name) if name in FUNCTIONS:
            return getattr(nd, name)
        case ast.Attribute(owner, name) if name in _ATTRIBUTES:
            return getattr(evaluate(owner, names), name)
        case ast.UnaryOp(op, operand):
            return _apply(node, op, evaluate(operand, names))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return _apply(node, op, evaluate(left, names), evaluate(right, names))
        case ast.Call(function, arguments, keywords):
            options = {str(keyword.arg): evaluate(keyword.value, names) for keyword in keywords}
            return _call(evaluate(function, names), evaluate(ast.List(arguments), names), options)
    raise _refusal(node)


def _refusal(node: ast.expr) -> MXNetError:
    return MXNetError(
        f"This box cannot run {ast.unparse(node)}. It knows arithmetic on arrays and numbers, "
        "indexing and nd's ops. Write ** for a power, and nd.array([1, 2]) for a list."
    )


def _look_up(name: str, names: Mapping[str, Any]) -> Any:
    if name in names:
        return names[name]
    if name == "nd" or name in FUNCTIONS:
        return nd if name == "nd" else getattr(nd, name)
    known = ", ".join([*names, "nd"])
    raise MXNetError(f"Nothing here is called {name}. The names are {known} and nd's functions.")


def _apply(node: ast.expr, op: ast.AST, *values: Any) -> Any:
    is_arithmetic = all(isinstance(value, int | float | nd.NDArray) for value in values)
    if type(op) not in _OPERATORS or not is_arithmetic:
        raise _refusal(node)
    is_whole_power = isinstance(op, ast.Pow) and all(isinstance(value, int) for value in values)
    if is_whole_power and (values[0].bit_length() - 1) * values[1] > MAX_BITS:
        raise MXNetError(f"{ast.unparse(node)} is too large a number. Use a smaller power.")
    with np.errstate(all="ignore"):
        return _OPERATORS[type(op)](*values)


def _call(function: Any, arguments: list[Any], options: dict[str, Any]) -> Any:
    name = getattr(function, "__name__", "")
    if name in _GROWING and _growth([*arguments, *options.values()]) > MAX_NEW_ELEMENTS:
        raise MXNetError(f"This {name} is too large for an explorer. Use smaller numbers.")
    with np.errstate(all="ignore"):
        return function(*arguments, **options)


def _growth(value: Any) -> float:
    """A bound on how many elements these arguments could ask for."""
    if isinstance(value, list | tuple):
        return math.prod(map(_growth, value))
    return max(abs(value), 1 / abs(value)) if isinstance(value, int | float) and value else 1


def array_code(array: Array) -> str:
    """Python that makes this array in float32, with every digit that float32 holds."""
    shown: Any = {"all": lambda number: str(np.float32(number)).removesuffix(".0")}
    text = np.array2string(array, 999, separator=", ", prefix="    ", formatter=shown)
    return f"nd.array(\n    {text}\n)"


def import_line(*expressions: ast.expr, defined: Mapping[str, Any]) -> list[str]:
    """The import that a script needs, if the expressions use nd's functions by their bare names."""
    used = {n.id for tree in expressions for n in ast.walk(tree) if isinstance(n, ast.Name)}
    bare = sorted((used & FUNCTIONS) - defined.keys())
    return [f"from ndkit.nd import {', '.join(bare)}"] if bare else []
