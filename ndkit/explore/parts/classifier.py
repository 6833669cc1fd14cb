"""What the explorers of trained networks share: their data, their answers and a built-in one."""

import copy
import math
import os
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from typing import Any, NamedTuple

import numpy as np

from ndkit import autograd, gluon, init, nd, rng, samples, training, transforms
from ndkit.arguments import Array
from ndkit.context import CPU
from ndkit.dataset.sources.arrays import ArraySource
from ndkit.dataset.sources.labels import MAX_CLASSES
from ndkit.errors import MXNetError
from ndkit.gluon import nn
from ndkit.io import DataIter
from ndkit.notation.numerals import percent
from ndkit.tape import to_numpy
from ndkit.training.batches import batches
from ndkit.training.loop import Network, device_of
from ndkit.viz.pixels import Pixels, as_hwc, to_pixels

MAX_PICTURES, MAX_VALUES = 10_000, 2**26
_BATCH_VALUES = 2**17
_TRAINING_STEPS = 250


class Labelled(NamedTuple):
    """Samples as a network takes them, float32, and their classes as int."""

    inputs: Array
    labels: Array


def collect(data: Any) -> Labelled:
    """Read batches, single samples or a pair (inputs, labels), up to the two limits above."""
    inputs: list[Array] = []
    labels, count, values = [], 0, 0
    for x, y in batches(data if isinstance(data, DataIter) else _as_batches(data), CPU):
        if y.size != len(y) or (y.array % 1 != 0).any() or y.array.min() < 0:
            raise MXNetError("Each picture needs one label: the number of its class, from 0.")
        if y.array.max() >= MAX_CLASSES:
            raise MXNetError(
                f"There is a label {y.array.max():,.0f}, and the limit is {MAX_CLASSES - 1:,}. "
                "Number the classes 0, 1, 2 and so on."
            )
        if inputs and x.shape[1:] != inputs[0].shape[1:]:
            raise MXNetError(
                f"The pictures differ in shape: {inputs[0].shape[1:]} and {x.shape[1:]}. "
                "Resize them as you did for training."
            )
        inputs.append(x.asnumpy()[: MAX_PICTURES - count])
        labels.append(y.asnumpy().ravel()[: MAX_PICTURES - count])
        count, values = count + len(x), values + x.size
        if count >= MAX_PICTURES or values >= MAX_VALUES:
            break
    return Labelled(np.concatenate(inputs), np.concatenate(labels).astype(int))


def _as_batches(data: Any) -> Iterator[tuple[Array, Array]]:
    if isinstance(data, tuple) and len(data) == 2 and hasattr(data[0], "shape"):
        data = [data]
    wanted = "data is a dataset, a loader or a pair (pictures, labels)"
    if not hasattr(data, "__iter__") and not hasattr(data, "__getitem__"):
        raise MXNetError(f"{wanted}, not {type(data).__name__}.")
    for item in data:
        if not isinstance(item, list | tuple) or len(item) < 2:
            raise MXNetError(f"{wanted}, but this {type(data).__name__} gives no labels.")
        x, y = to_numpy(item[0]), to_numpy(item[1])
        if y.ndim == 0:
            x, y = x[None], y[None]
        yield _to_tensor(x) if x.dtype == np.uint8 else x, y


def _to_tensor(images: Array) -> Array:
    to_tensor = transforms.ToTensor()
    return np.stack([to_tensor(as_hwc(image)) for image in images])


def check_network(net: Any) -> None:
    """Refuse what cannot be run on ndkit's arrays."""
    if any(kind.__module__.startswith("mxnet.") for kind in type(net).__mro__):
        raise MXNetError(
            "This network is real MXNet's. Call net.save_parameters(file), and load that file "
            "into the same layers built with ndkit."
        )
    if not callable(net):
        raise MXNetError(
            "The first argument is a network, or a function from a batch to its scores, "
            f"not {type(net).__name__}."
        )


def scores_of(net: Network, inputs: Array) -> Array:
    """The network's score for each sample and class."""
    step, ctx = max(1, _BATCH_VALUES // inputs[0].size), device_of(net)
    with autograd.pause():
        parts = [net(nd.array(inputs[n : n + step], ctx)) for n in range(0, len(inputs), step)]
    scores = np.concatenate([to_numpy(part) for part in parts])
    if len(scores) != len(inputs) or scores.ndim < 2 or scores[0].size != scores.shape[1]:
        raise MXNetError(
            f"A classifier gives scores of shape (batch, classes), but for {len(inputs)} pictures "
            f"this one gave {scores.shape}. End it with nn.Dense(number of classes)."
        )
    if not np.isfinite(scores).all():
        raise MXNetError("The network's scores are not finite. Train it with a lower rate.")
    return scores.reshape(len(inputs), -1)


def device_code(net: Network) -> str:
    """The network's device, as Python."""
    ctx = device_of(net)
    return f"mx.{ctx.device_type}({ctx.device_id})"


def probabilities(scores: Array) -> Array:
    """The softmax of each row, unless the network ends in a softmax of its own."""
    if scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1):
        return scores
    return nd.softmax(nd.array(scores, CPU)).asnumpy()


def class_names(count: int, labels: Array | None, *choices: Sequence[object] | None) -> list[str]:
    """A name for each of the network's `count` scores, from the first of `choices` that is set."""
    if labels is not None and labels.max() >= count:
        raise MXNetError(
            f"There is a label {labels.max()}, but the network scores only classes 0 to "
            f"{count - 1}. Give the data that it was trained for."
        )
    names = next(([*map(str, choice)] for choice in choices if choice is not None), [])
    if len(names) > count:
        raise MXNetError(
            f"There are {len(names)} class names, but the network gives {count} scores."
        )
    return names + [str(number) for number in range(len(names), count)]


def as_picture(sample: Array) -> Array:
    """One sample as (H, W, C). One that was flattened is taken to be a grey square."""
    side = math.isqrt(sample.size)
    return as_hwc(sample.reshape(side, side) if sample.shape == (side * side,) else sample)


def pixels_of(sample: Array) -> Pixels:
    """One sample as it looks. A normalised one is stretched from black to white."""
    picture = as_picture(sample)
    low, high = min(picture.min(), 0), max(picture.max(), 1)
    return to_pixels((picture - low) / (high - low), (0, 1))


def bars_html(chances: Array, classes: list[str], truth: int | None, count: int) -> str:
    """The likeliest classes as bars. The true one is ticked, and is always among them."""
    shown = np.argsort(-chances, kind="stable")[:count].tolist()
    if truth is not None and truth not in shown:
        shown[-1] = truth
    rows = []
    for label in shown:
        name = escape(classes[label])
        tick, kind = ("✓ ", "nd-true") if label == truth else ("", "")
        rows.append(
            f'<span title="{name}">{tick}{name}</span>'
            f'<i class="{kind}" style="width:{chances[label]:.1%}"></i>'
            f"<output>{percent(chances[label])}</output>"
        )
    return f'<div class="nd-chances">{"".join(rows)}</div>'


def built_in(folder: str | os.PathLike[str] | None = None) -> tuple[gluon.Block, ArraySource]:
    """A small CNN, briefly trained on a folder or on Fashion-MNIST, and its test pictures."""
    net, test = _on_fashion_mnist() if folder is None else _train(folder)
    return copy.deepcopy(net), test


@cache
def _on_fashion_mnist() -> tuple[gluon.Block, ArraySource]:
    return _train(None)


def _train(folder: str | os.PathLike[str] | None) -> tuple[gluon.Block, ArraySource]:
    train, test = samples.train_and_test(folder)
    net = nn.Sequential()
    for channels in (8, 16):
        net.add(nn.Conv2D(channels, 3, padding=1, activation="relu"), nn.MaxPool2D(2))
    net.add(nn.Dense(len(train.classes or ())))
    images, labels = train.images, np.asarray(train.labels)
    with rng.keyed(0):  # the same network every time, and the user's random stream is left alone
        net.initialize(init.Xavier(), CPU)
        order = np.resize(rng.current().permutation(len(train)), (_TRAINING_STEPS, 32))
        steps = ((_to_tensor(images[chosen]), labels[chosen]) for chosen in order)
        trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.006})
        if training.fit(net, steps, epochs=1, trainer=trainer, show=False).interrupted:
            raise KeyboardInterrupt
    return net, test
