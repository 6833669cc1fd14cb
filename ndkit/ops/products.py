"""Matrix products. For y = a @ b, the gradient of a is g @ b.T and that of b is a.T @ g."""

from ndkit.arguments import Array
from ndkit.errors import ShapeError
from ndkit.ops.fast.cores import product
from ndkit.ops.operands import same_kind, unpack_floats
from ndkit.ops.shapes import expand_dims, squeeze, swapaxes, transpose
from ndkit.tape import T, result


def _mismatch(op: str, a: Array, b: Array, inner: int) -> ShapeError:
    return ShapeError(
        f"{op} cannot multiply {a.shape} by {b.shape}: the first has {a.shape[-1]} columns but the "
        f"second has {inner} rows, and these must be equal. Is a .T missing? For an "
        "element-by-element product, use a * b."
    )


def dot(
    lhs: T, rhs: T, transpose_a: bool = False, transpose_b: bool = False, *, out: T | None = None
) -> T:
    """The matrix product: multiply and add along the last axis of lhs and the first of rhs."""
    same_kind(lhs, rhs)
    if transpose_a:
        lhs = transpose(lhs, (*range(1, len(lhs.shape)), 0))
    if transpose_b:
        rhs = transpose(rhs, (-1, *range(len(rhs.shape) - 1)))
    (_, a), b = unpack_floats(lhs, "dot"), rhs.array
    if a.shape[-1] != b.shape[0]:
        raise _mismatch("dot", a, b, b.shape[0])
    left, right = a.reshape(-1, b.shape[0]), b.reshape(b.shape[0], -1)  # both as plain matrices
    y = product(left, right)
    return result(
        "dot",
        y.reshape(a.shape[:-1] + b.shape[1:]),
        (lhs, lambda g: product(g.reshape(y.shape), right.T).reshape(a.shape)),
        (rhs, lambda g: product(left.T, g.reshape(y.shape)).reshape(b.shape)),
        out=out,
    )


def matmul(lhs: T, rhs: T, *, out: T | None = None) -> T:
    """a @ b, as in NumPy: the last two axes are matrices, and any before them are broadcast."""
    same_kind(lhs, rhs)
    if len(rhs.shape) <= 2:
        return dot(lhs, rhs, out=out)
    if len(lhs.shape) == 1:
        return squeeze(matmul(expand_dims(lhs, 0), rhs), -2, out=out)
    (_, a), b = unpack_floats(lhs, "@"), rhs.array
    if a.shape[-1] != b.shape[-2]:
        raise _mismatch("@", a, b, b.shape[-2])
    return result(
        "matmul",
        a @ b,
        (lhs, lambda g: g @ b.swapaxes(-1, -2)),
        (rhs, lambda g: a.swapaxes(-1, -2) @ g),
        out=out,
    )


def batch_dot(
    lhs: T, rhs: T, transpose_a: bool = False, transpose_b: bool = False, *, out: T | None = None
) -> T:
    """One matrix product for each item of a batch: (B, n, k) by (B, k, m) gives (B, n, m)."""
    same_kind(lhs, rhs)
    if len(lhs.shape) < 3 or lhs.shape[:-2] != rhs.shape[:-2]:
        raise ShapeError(
            f"batch_dot wants two batches of matrices, (B, n, k) and (B, k, m), but got "
            f"{lhs.shape} and {rhs.shape}. For single matrices use nd.dot."
        )
    a = swapaxes(lhs, -1, -2) if transpose_a else lhs
    return matmul(a, swapaxes(rhs, -1, -2) if transpose_b else rhs, out=out)
