"""Batch filtering and a LeNet step on a GPU, beside PyTorch on the same card, in float32.

    python benchmarks/gpu.py

It needs CuPy and a CUDA build of torch. The data is already on the card, each call waits for the
card to finish, and the filters' answers are compared first. Pictures are padded with zeros. cuDNN
is told to try its methods and keep the fastest, and may round to TF32, as it does by default. Peak
memory is what CuPy's pool grows by in one call, the output included. lenet.py describes the step.
"""

from collections.abc import Callable

import cupy
import numpy as np
import torch
from lenet import gluon_step, torch_step
from timing import in_turns, machine, report

import ndkit
from ndkit import nd

RANDOM = np.random.default_rng(0)
FILTERS = {  # the batch and the weight
    "3x3 on each channel": ((64, 3, 512, 512), (3, 1, 3, 3)),
    "15x15 on each channel": ((64, 3, 512, 512), (3, 1, 15, 15)),
    "3x3 to one channel": ((64, 3, 512, 512), (1, 3, 3, 3)),
    "3x3 to eight channels": ((64, 3, 512, 512), (8, 3, 3, 3)),
    "The doctor's 3x3": ((32, 3, 256, 256), (3, 1, 3, 3)),
    "Lesson 3's 3x3": ((64, 1, 32, 32), (1, 1, 3, 3)),
}


def filters(batch: tuple[int, ...], weight: tuple[int, ...]) -> dict[str, Callable[[], object]]:
    arrays = [RANDOM.standard_normal(shape, "float32") for shape in (batch, weight)]
    x, w = (nd.array(values, ndkit.gpu()) for values in arrays)
    same = [torch.tensor(values, device="cuda") for values in arrays]
    kernel, pad, groups = weight[2:], (weight[2] // 2,) * 2, batch[1] // weight[1]

    def ours() -> nd.NDArray:
        y = nd.Convolution(x, w, None, kernel, None, None, pad, weight[0], groups, no_bias=True)
        y.wait_to_read()
        return y

    def theirs() -> torch.Tensor:
        y = torch.conv2d(*same, padding=pad, groups=groups)
        torch.cuda.synchronize()
        return y

    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        np.testing.assert_allclose(ours().asnumpy(), theirs().cpu(), atol=1e-3)
    return {"ndkit": ours, "PyTorch": theirs}


def growth() -> None:
    sizes = [(16, 3, 512, 512), (160, 3, 512, 512)]
    ours = {str(size): filters(size, (3, 1, 3, 3))["ndkit"] for size in sizes}
    pool, peaks = cupy.get_default_memory_pool(), []
    for size, call in zip(sizes, ours.values(), strict=True):
        pool.free_all_blocks()
        before = pool.total_bytes()
        call()
        peaks.append(f"{(pool.total_bytes() - before) / (4 * np.prod(size)):.2f}x")
    few, many = in_turns(ours, calls=20, rest=0).values()
    print(f"3x3 on 16 and on 160 pictures: peak memory {' and '.join(peaks)} the input, ", end="")
    print(f"and {many / few:.1f}x the time")


if __name__ == "__main__":
    torch.backends.cudnn.benchmark = True
    versions = f"CuPy {cupy.__version__}, PyTorch {torch.__version__}"
    print(f"{machine()}, {torch.cuda.get_device_name()}, {versions}")
    growth()
    for name, shapes in FILTERS.items():
        report(f"{name}, {'x'.join(map(str, shapes[0]))}", filters(*shapes), 20, rest=0)
    steps = {"ndkit": gluon_step(ndkit, ndkit.gpu()), "PyTorch": torch_step("cuda")}
    report("LeNet step", steps, 20, rest=0)
