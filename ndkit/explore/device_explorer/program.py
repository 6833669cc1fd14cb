"""A small filtering program, run a line at a time while its transfers are counted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import ndkit as mx
from ndkit import context, nd
from ndkit.arguments import Array
from ndkit.errors import MXNetError

DEVICES = {"cpu(0)": mx.cpu(), "gpu(0)": mx.gpu(0), "gpu(1)": mx.gpu(1)}
GPUS, MAX_PICTURES = 2, 64
PREPARATION = """sobel = nd.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])
weights = sobel.broadcast_to((1, pictures.shape[1], 3, 3)) / pictures.shape[1]
results = []


def find_edges(batch, kernel):
    return nd.Convolution(batch, kernel, kernel=(3, 3), num_filter=1, no_bias=True)
"""
_ARRAYS = ("pictures", "weights", "kernel", "batch", "edges")


@dataclass(frozen=True)
class Program:
    count: int
    batch_size: int
    batch_on: str
    kernel_on: str
    resend: bool

    @property
    def lines(self) -> list[str]:
        send = f"kernel = weights.as_in_context(mx.{self.kernel_on})"
        loop = f"for i in range(0, {self.count}, {self.batch_size}):"
        return [
            *([loop, f"    {send}"] if self.resend else [send, loop]),
            f"    batch = pictures[i : i + {self.batch_size}]",
            f"    batch = batch.as_in_context(mx.{self.batch_on})",
            "    edges = find_edges(batch, kernel)",
            "    results.append(edges.asnumpy())",
        ]

    def order(self) -> Iterator[tuple[int, int]]:
        """The number of each line as it comes to be run, with the value of i."""
        before = [n for n, line in enumerate(self.lines) if line.startswith("kernel")]
        inside = [n for n, line in enumerate(self.lines) if line.startswith(" ")]
        yield from ((number, 0) for number in before)
        for start in range(0, self.count, self.batch_size):
            yield from ((number, start) for number in inside)


@dataclass
class Moment:
    """How things stand after a line, or before the first if `line` is None."""

    line: int | None
    arrays: dict[str, tuple[mx.Context, tuple[int, ...]]]
    results: list[Array]
    log: list[context.Transfer]
    moved: context.Transfer | None = None
    error: str = ""


def run(program: Program, pictures: Array) -> list[Moment]:
    """Really run the program's lines, up to the end or to an error."""
    with mx.cpu(), context.with_gpus(GPUS), mx.count_transfers() as transfers:
        names: dict[str, Any] = {"mx": mx, "nd": nd, "pictures": nd.array(pictures)}
        exec(PREPARATION, names)

        def moment(line: int | None) -> Moment:
            arrays = {n: (names[n].context, names[n].shape) for n in _ARRAYS if n in names}
            return Moment(line, arrays, [*names["results"]], [*transfers.log])

        moments = [moment(None)]
        for number, names["i"] in program.order():
            try:
                exec(program.lines[number].strip(), names)
            except MXNetError as error:
                moments.append(moment(number))
                moments[-1].error = str(error)
                break
            moments.append(moment(number))
            if transfers.count > len(moments[-2].log):
                moments[-1].moved = transfers.log[-1]
    return moments
