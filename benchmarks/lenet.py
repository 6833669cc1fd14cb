"""One LeNet training step beside real MXNet and PyTorch.

    python benchmarks/lenet.py    in environment.yml's Python, after `pip install torch`

A step is forward, softmax loss, backward and an SGD update on 128 pictures of 28x28, through
5x5 convolutions to 6 and 16 channels, each with ReLU and 2x2 max pooling, then dense layers of 120,
84 and 10. ndkit and MXNet run the same Gluon code; MXNet is also timed hybridized. The data is
already on the device, and each timing waits for the device to finish.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from timing import in_turns, listed, machine

import ndkit

RANDOM = np.random.default_rng(0)
PICTURES, LABELS = RANDOM.random((128, 1, 28, 28), "float32"), RANDOM.integers(0, 10, 128)


def gluon_step(mx: Any, ctx: Any, hybridize: bool = False) -> Callable[[], None]:
    nn = mx.gluon.nn
    net = nn.HybridSequential()
    for channels in (6, 16):
        net.add(nn.Conv2D(channels, 5, activation="relu"), nn.MaxPool2D(2))
    net.add(nn.Dense(120, activation="relu"), nn.Dense(84, activation="relu"), nn.Dense(10))
    net.initialize(mx.init.Xavier(), ctx=ctx)
    net.hybridize(hybridize)
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.01})
    loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()
    x, y = mx.nd.array(PICTURES, ctx), mx.nd.array(LABELS, ctx)

    def step() -> None:
        with mx.autograd.record():
            losses = loss(net(x), y)
        losses.backward()
        trainer.step(len(PICTURES))
        mx.nd.waitall()

    return step


def torch_step(device: str) -> Callable[[], None]:
    nn = torch.nn
    net = nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(256, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    ).to(device)
    optimiser = torch.optim.SGD(net.parameters(), 0.01)
    x, y = torch.tensor(PICTURES, device=device), torch.tensor(LABELS, device=device)

    def step() -> None:
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(x), y).backward()
        optimiser.step()
        if device == "cuda":
            torch.cuda.synchronize()

    return step


def main() -> None:
    mxnet = ndkit.compat.real_mxnet()
    steps = {
        "ndkit": gluon_step(ndkit, ndkit.cpu()),
        "MXNet": gluon_step(mxnet, mxnet.cpu()),
        "MXNet hybridized": gluon_step(mxnet, mxnet.cpu(), hybridize=True),
        "PyTorch": torch_step("cpu"),
    }
    seconds = in_turns(steps, rounds=9, calls=20)
    ratio = seconds["ndkit"] / min(seconds["MXNet"], seconds["MXNet hybridized"])
    figures = f"{listed(seconds)}: {ratio:.2f}x the faster MXNet's time"
    print(f"LeNet step: {figures}")


if __name__ == "__main__":
    print(machine())
    main()
