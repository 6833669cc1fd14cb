"""Filters, a layer and ResNet-18, beside OpenCV and PyTorch in one process, in float32.

    python benchmarks/peers.py [filter] [large] [layer] [forward] [step]

It needs `pip install torch torchvision`. Both sides get the same inputs and every core,
and their answers are compared first. A filter is a kernel for each channel, with zeros all round;
OpenCV is called on each plane. Peak memory is what tracemalloc sees during one call, the output
included; OpenCV's own small buffers are not seen. The networks start from the same random weights.
A step is forward in training mode, softmax loss, backward and SGD with momentum.
"""

import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from timing import in_turns, machine, report

from ndkit import autograd, gluon, nd
from ndkit.gluon import pretrained

RANDOM = np.random.default_rng(0)
Calls = dict[str, Callable[[], Any]]


def normal(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape, "float32")


def filters(size: int, height: int = 1024) -> Calls:
    picture, kernels = normal(1, 3, height, 1024), normal(3, 1, size, size)
    x, w = nd.array(picture), nd.array(kernels)
    options = {"kernel": (size, size), "pad": (size // 2,) * 2, "num_filter": 3, "num_group": 3}
    calls: Calls = {
        "ndkit": lambda: nd.Convolution(x, w, no_bias=True, **options),
        "OpenCV": lambda: [
            cv2.filter2D(plane, -1, kernel[0], borderType=cv2.BORDER_CONSTANT)
            for plane, kernel in zip(picture[0], kernels, strict=True)
        ],
    }
    np.testing.assert_allclose(calls["ndkit"]().asnumpy()[0], calls["OpenCV"](), atol=1e-3)
    return calls


def filtering(size: int) -> None:
    report(f"{size}x{size} filter on 1x3x1024x1024", filters(size), 20)
    growth(size, 1024)
    growth(size, 3072)  # which is too large for a processor's cache


def growth(size: int, rows: int) -> None:
    ours = {str(height): filters(size, height)["ndkit"] for height in (rows, 10 * rows)}
    peaks = []
    for height, call in ours.items():
        tracemalloc.start()
        call()
        peaks.append(f"{tracemalloc.get_traced_memory()[1] / (3 * int(height) * 1024 * 4):.2f}x")
        tracemalloc.stop()
    short, tall = in_turns(ours, rounds=3, calls=2).values()
    print(f"  {' and '.join(ours)} rows: peak memory {' and '.join(peaks)} the input, ", end="")
    print(f"and {tall / short:.1f}x the time")


def layer() -> None:
    import torch

    arrays = normal(64, 32, 16, 16), normal(64, 32, 3, 3), normal(64)
    ours, theirs = [*map(nd.array, arrays)], [*map(torch.tensor, arrays)]
    calls: Calls = {
        "ndkit": lambda: nd.Convolution(*ours, kernel=(3, 3), pad=(1, 1), num_filter=64),
        "PyTorch": lambda: torch.conv2d(*theirs, padding=1),
    }
    np.testing.assert_allclose(calls["ndkit"]().asnumpy(), calls["PyTorch"](), atol=1e-3)
    report("64x32x16x16 to 64 channels", calls, 20)


def resnets() -> tuple[Any, Any]:
    import torch
    import torchvision
    from safetensors.torch import save_file

    torch.manual_seed(0)
    theirs = torchvision.models.resnet18()
    ours = pretrained.ResNet18([str(number) for number in range(1000)])
    with tempfile.TemporaryDirectory() as folder:
        save_file(theirs.state_dict(), path := f"{folder}/net.safetensors")
        ours.load_parameters(path)
    return ours, theirs


def forward() -> None:
    import torch

    (ours, theirs), batch = resnets(), normal(16, 3, 112, 112)
    x, same = nd.array(batch), torch.tensor(batch)
    calls: Calls = {"ndkit": lambda: ours(x), "PyTorch": lambda: theirs(same)}
    theirs.eval()
    with torch.no_grad():
        np.testing.assert_allclose(calls["ndkit"]().asnumpy(), calls["PyTorch"](), atol=1e-3)
        report("ResNet-18 forward, 16x3x112x112", calls, 2)


def steps() -> Calls:
    import torch

    (ours, theirs), batch, labels = resnets(), normal(16, 3, 112, 112), np.arange(16)
    trainer = gluon.Trainer(ours.collect_params(), "sgd", {"learning_rate": 1e-3, "momentum": 0.9})
    optimiser = torch.optim.SGD(theirs.parameters(), 1e-3, momentum=0.9)
    x, y, loss = nd.array(batch), nd.array(labels), gluon.loss.SoftmaxCrossEntropyLoss()
    same = torch.tensor(batch), torch.tensor(labels)

    def our_step() -> float:
        with autograd.record():
            losses = loss(ours(x), y)
        losses.backward()
        trainer.step(len(batch))
        return losses.mean().item()

    def their_step() -> float:
        optimiser.zero_grad()
        mean = torch.nn.functional.cross_entropy(theirs(same[0]), same[1])
        mean.backward()
        optimiser.step()
        return mean.item()

    for _ in range(3):
        np.testing.assert_allclose(our_step(), their_step(), rtol=2e-3)
    return {"ndkit": our_step, "PyTorch": their_step}


if __name__ == "__main__":
    parts = {
        "filter": lambda: filtering(3),
        "large": lambda: filtering(15),
        "layer": layer,
        "forward": forward,
        "step": lambda: report("ResNet-18 training step", steps(), 1),
    }
    print(machine())
    for name in sys.argv[1:] or parts:
        parts[name]()
