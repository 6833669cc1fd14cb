"""The Python that reproduces one feature map, and the accuracy beside it."""

import inspect

from ndkit.explore.feature_maps import pruning
from ndkit.explore.feature_maps.subject import Subject
from ndkit.explore.feature_maps.tracing import Layer
from ndkit.explore.parts.classifier import device_code

_START = """import ndkit as mx
from ndkit import autograd, explore, nd, tape, viz

explorer = explore.FeatureMapExplorer{opening}
net = explorer.net
x = nd.array({sample}[None], ctx={ctx})
x.attach_grad()


def steps():
    \"\"\"Every op that the network runs on x, oldest first.\"\"\"
    with autograd.record(train_mode=False):
        return tape.nodes_behind([net(x)])[::-1]

"""

_PRUNING_IMPORTS = """from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

"""


def as_code(
    subject: Subject,
    opening: str,
    picture: int,
    layer: Layer,
    channel: int,
    pruning_by: tuple[int, str, str],
) -> str:
    """Python that sets `maps` and, if there is labelled data, `right`."""
    percent, unit, first = pruning_by
    lines = [
        f"step = [step for step in steps() if step.name == {layer.node.name!r}][{layer.repeat}]",
        "maps = nd.NDArray(step.output.array, x.context)[0]",
        f"viz.show(maps[{channel}])" if layer.is_spatial else "print(maps)",
    ]
    if subject.data and subject.classes:
        lines += [
            "guesses = net(nd.array(explorer.inputs, ctx=x.context)).argmax(axis=1)",
            "right = guesses.asnumpy().ravel() == explorer.labels",
            'print(f"{right.sum():,} of {len(right):,} right")',
        ]
    start = _START.format(
        opening=opening, sample=_sample(subject, picture), ctx=device_code(subject.net)
    )
    if not percent:
        return "\n".join([start, *lines])
    ops, axes = pruning.UNITS[unit]
    return "\n".join(
        [
            _PRUNING_IMPORTS + start,
            inspect.getsource(pruning.pruned),
            "",
            f"targets = {{step.edges[1].tensor for step in steps() if step.name in {list(ops)}}}",
            f"with pruned(targets, {percent / 100}, axes={axes}, largest={first == 'largest'}):",
            *(f"    {line}" for line in lines),
        ]
    )


def _sample(subject: Subject, picture: int) -> str:
    if subject.own is None or picture:
        return f"explorer.inputs[{picture - (subject.own is not None)}]"
    if subject.own_path:
        return f"explorer.prepare({subject.own_path!r})"
    return "explorer.own_sample"
