"""Working out an expression that was typed into an explorer.

It is Python, cut down to arithmetic, indexing and nd's ops, so that a slip of the finger in front
of a class cannot touch a file, hang the kernel or fill the memory.
"""

import ast
import inspect
import math
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ndkit import nd
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.parts import sizes

MAX_CHARACTERS, MAX_NEW_ELEMENTS, MAX_BITS = 500, 1_000_000, 128
FUNCTIONS = frozenset(
    name for name in nd.__all__ if not name.startswith(("random", "save", "load", "wait", "NDA"))
)
CONSTANTS = {"e": math.e, "pi": math.pi, "inf": math.inf, "nan": math.nan}
LIBRARIES = frozenset({"math", "mx", "np", "numpy", "torch"})
_ATTRIBUTES = (FUNCTIONS - {"array"}) | {"T", "astype", "copy", "detach", "ndim", "shape", "size"}
_OTHER_NAMES = {"ln": "log", "pow": "power", "matmul": "dot", "π": "pi", "PI": "pi", "Pi": "pi"}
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
    """The value of a parsed expression. It can use `names`, `CONSTANTS` and nd's functions."""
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
            return _index(node, evaluate(array, names), evaluate(key, names))
        case ast.Attribute(ast.Name(library), name) if library in LIBRARIES - names.keys():
            raise _foreign(node, name)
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
            values = evaluate(ast.List(arguments), names)
            return _call(node, evaluate(function, names), values, options)
    raise _refusal(node)


def _refusal(node: ast.expr) -> MXNetError:
    return MXNetError(
        f"This box cannot run {ast.unparse(node)}. It knows arithmetic on arrays and numbers, "
        "indexing and nd's ops. Write ** for a power, and nd.array([1, 2]) for a list."
    )


def _foreign(node: ast.expr, name: str) -> MXNetError:
    """For another library's name, such as np.exp."""
    name = _OTHER_NAMES.get(name, name)
    if name not in FUNCTIONS | CONSTANTS.keys():
        return _refusal(node)
    ours = name if name in CONSTANTS else f"nd.{name}"
    return MXNetError(f"This box works with nd alone. Write {ours} for {ast.unparse(node)}.")


def is_known(name: str) -> bool:
    """Whether the name means something already, so that it is not a variable unless made one."""
    return name == "nd" or name in FUNCTIONS | LIBRARIES | CONSTANTS.keys() | _OTHER_NAMES.keys()


def _look_up(name: str, names: Mapping[str, Any]) -> Any:
    if name in names:
        return names[name]
    if name in CONSTANTS:
        return CONSTANTS[name]
    if name == "nd" or name in FUNCTIONS:
        return nd if name == "nd" else getattr(nd, name)
    if name in _OTHER_NAMES:
        raise _foreign(ast.Name(name), name)
    known = ", ".join([*names, "e", "pi"])
    raise MXNetError(f"Nothing here is called {name}. Use {known} or one of nd's functions.")


def _apply(node: ast.expr, op: ast.AST, *values: Any) -> Any:
    is_arithmetic = all(isinstance(value, int | float | nd.NDArray) for value in values)
    if type(op) not in _OPERATORS or not is_arithmetic:
        raise _refusal(node)
    is_whole_power = isinstance(op, ast.Pow) and all(isinstance(value, int) for value in values)
    if is_whole_power and (values[0].bit_length() - 1) * values[1] > MAX_BITS:
        raise MXNetError(f"{ast.unparse(node)} is too large a number. Use a smaller power.")
    size = sizes.of_product if isinstance(op, ast.MatMult) else sizes.of_broadcast
    _check_size(node, lambda: size(*values), values)
    with np.errstate(all="ignore"):
        return _OPERATORS[type(op)](*values)


def _index(node: ast.Subscript, array: Any, key: Any) -> Any:
    if not any(isinstance(part, ast.Compare) for part in ast.walk(node.slice)):  # not a mask
        _check_size(node, lambda: sizes.of_index(array, key), [array, key])
    return array[key]


def _call(node: ast.Call, function: Any, arguments: list[Any], options: dict[str, Any]) -> Any:
    source, name = ast.unparse(node.func), getattr(function, "__name__", "")
    if not callable(function):
        raise MXNetError(f"{source} is not a function. To multiply, write {source} * (...).")
    if name in FUNCTIONS and getattr(function, "__module__", "").startswith("ndkit."):
        is_method = inspect.ismethod(function)
        if name in ("max", "min") and len(arguments) == 2 and not is_method:
            first, second = map(ast.unparse, node.args)
            raise MXNetError(
                f"{ast.unparse(node)} can be read in two ways. To compare the two, write "
                f"{name}imum({first}, {second}). For an axis, write {name}({first}, axis={second})."
            )
        if "out" in options:
            raise MXNetError("This box does not write into an array. Leave out= out.")
        values = [function.__self__, *arguments] if is_method else arguments
        inputs = [values, *options.values()]
        _check_size(node, lambda: sizes.of_call(name, _by_name(name, values, options)), inputs)
    with np.errstate(all="ignore"):
        return function(*arguments, **options)


def _by_name(name: str, values: list[Any], options: dict[str, Any]) -> dict[str, Any]:
    given = inspect.signature(getattr(nd, name)).bind(*values, **options)
    given.apply_defaults()
    return given.arguments


def _check_size(node: ast.expr, size: Callable[[], float], inputs: Any) -> None:
    """Refuse a result that is over the limit, and larger than the arrays that it is made from."""
    count = 0.0
    with suppress(ArithmeticError, AttributeError, LookupError, MXNetError, TypeError, ValueError):
        count = size()  # with wrong arguments there is no size, and the op will say why
    if count > max([MAX_NEW_ELEMENTS, *(array.size for array in sizes.arrays_in(inputs))]):
        raise MXNetError(
            f"{ast.unparse(node)} is too large for an explorer: it needs over "
            f"{MAX_NEW_ELEMENTS:,} numbers. Use smaller arrays."
        )


def array_code(array: Array) -> str:
    """Python that makes this array in float32, with every digit that float32 holds."""
    shown: Any = {"all": lambda number: str(np.float32(number)).removesuffix(".0")}
    text = np.array2string(array, 999, separator=", ", prefix="    ", formatter=shown)
    return f"nd.array(\n    {text}\n)"


def import_lines(*expressions: ast.expr, defined: Mapping[str, Any]) -> list[str]:
    """The imports that a script needs for the bare names in these expressions."""
    used = {n.id for tree in expressions for n in ast.walk(tree) if isinstance(n, ast.Name)}
    bare = {"math": used & CONSTANTS.keys(), "ndkit.nd": used & FUNCTIONS}
    wanted = {module: sorted(names - defined.keys()) for module, names in bare.items()}
    return [f"from {module} import {', '.join(names)}" for module, names in wanted.items() if names]
