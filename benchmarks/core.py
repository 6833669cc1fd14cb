"""The tensor core beside real MXNet 1.9.1, in one process. Run it in environment.yml's Python.

    python benchmarks/core.py [filter] [conv] [small] [import]

Both libraries get the same float32 inputs and every core, and their answers are compared first.
MXNet queues its work, so each timing waits for the result. Peak memory is what tracemalloc sees
allocated during one call, the output included. Imports are timed inside fresh processes.
"""

import statistics
import subprocess
import sys
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import in_turns, machine

import ndkit
from ndkit.compat import real_mxnet

LIBRARIES = {"ndkit": ndkit, "MXNet": real_mxnet()}


def convolutions(data: tuple[int, ...], filters: int, pad: int) -> dict[str, Callable[[], Any]]:
    random = np.random.default_rng(0)
    shapes = (data, (filters, data[1], 3, 3), (filters,))
    arrays = [random.standard_normal(shape, "float32") for shape in shapes]

    def call_for(mx: Any) -> Callable[[], Any]:
        inputs = [mx.nd.array(x) for x in arrays]

        def call() -> Any:
            y = mx.nd.Convolution(*inputs, kernel=(3, 3), pad=(pad, pad), num_filter=filters)
            y.wait_to_read()
            return y

        return call

    calls = {name: call_for(mx) for name, mx in LIBRARIES.items()}
    np.testing.assert_allclose(calls["ndkit"]().asnumpy(), calls["MXNet"]().asnumpy(), atol=1e-3)
    return calls


def both(seconds: dict[str, float], unit: str = "ms") -> str:
    scale = {"ms": 1e3, "µs": 1e6}[unit]
    return ", ".join(f"{name} {value * scale:.3g} {unit}" for name, value in seconds.items())


def faster(what: str, seconds: dict[str, float], unit: str = "ms") -> None:
    ratio = seconds["MXNet"] / seconds["ndkit"]
    print(f"{what}: {both(seconds, unit)}: {ratio:.1f}x as fast")


def filter_photo() -> None:
    for pad in (0, 1):
        calls = convolutions((1, 3, 1024, 1024), 1, pad)
        faster(f"3x3 filter on 1x3x1024x1024, pad {pad}", in_turns(calls, 7, 5))
        tracemalloc.start()
        calls["ndkit"]()
        peak = tracemalloc.get_traced_memory()[1] / (3 * 1024 * 1024 * 4)
        tracemalloc.stop()
        print(f"  peak extra memory: {peak:.2f}x the input")


def layer() -> None:
    for pad in (0, 1):
        seconds = in_turns(convolutions((64, 32, 16, 16), 64, pad), 7, 10)
        ratio = seconds["ndkit"] / seconds["MXNet"]
        figures = f"{both(seconds)}: {ratio:.2f}x the time"
        print(f"64x32x16x16 to 64 channels, pad {pad}: {figures}")


def small() -> None:
    def call_for(mx: Any) -> Callable[[], None]:
        a, b = mx.nd.ones((3, 4)), mx.nd.ones((3, 4))

        def thousand() -> None:  # waiting once, at the end, is MXNet's fastest way
            for _ in range(1000):
                y = a * b
            y.wait_to_read()

        return thousand

    seconds = in_turns({name: call_for(mx) for name, mx in LIBRARIES.items()}, 7, 3)
    faster("Multiply two 3x4 arrays", {name: s / 1000 for name, s in seconds.items()}, "µs")


def importing() -> None:
    def once(statement: str) -> float:
        code = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
        return float(subprocess.check_output([sys.executable, "-W", "ignore", "-c", code]))

    theirs = "import numpy; numpy.bool = bool; import mxnet"
    statements = ("import ndkit", "from ndkit import nd, autograd", theirs)
    rounds = [[once(statement) for statement in statements] for _ in range(7)]
    bare, with_nd, mxnet = map(statistics.median, zip(*rounds, strict=True))
    faster(statements[0], {"ndkit": bare, "MXNet": mxnet})
    print(f"  {statements[1]}: {with_nd * 1e3:.3g} ms")


if __name__ == "__main__":
    parts = {"filter": filter_photo, "conv": layer, "small": small, "import": importing}
    print(machine())
    for name in sys.argv[1:] or parts:
        parts[name]()
