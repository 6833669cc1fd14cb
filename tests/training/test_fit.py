import math
from types import SimpleNamespace

import numpy as np
import pytest

import ndkit as mx
from ndkit import MXNetError, gluon, nd, training
from ndkit.training import progress

X = np.random.default_rng(0).normal(size=(50, 2))
Y = (X[:, 0] > 0).astype(int)
BATCHES = [(X[:40], Y[:40]), (X[40:], Y[40:])]


def network(ctx=None, outputs=2):
    net = gluon.nn.Dense(outputs)
    net.initialize(ctx=ctx)
    return net


def quick(net):
    return gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1})


SOURCES = {
    "list": lambda: BATCHES,
    "dataset": lambda: mx.dataset.NumpySlicesDataset((X, Y), ["x", "label"]).batch(16),
    "loader": lambda: gluon.data.DataLoader(gluon.data.ArrayDataset(X, Y), 16),
    "iterator": lambda: mx.io.NDArrayIter(X, Y, 16),
}


@pytest.mark.parametrize("source", SOURCES)
def test_it_learns_from_every_kind_of_data(ctx, source, capsys):
    net, data = network(ctx), SOURCES[source]()
    history = training.fit(net, data, data, epochs=8, trainer=quick(net), show=False)
    assert history.epochs == len(history.valid_loss) == 8
    assert history.train_loss[-1] < history.train_loss[0]
    assert history.valid_accuracy[-1] > 0.9
    scores = net(nd.array(X, ctx))
    loss = gluon.loss.SoftmaxCrossEntropyLoss()(scores, nd.array(Y, ctx)).mean().item()
    accuracy = (scores.asnumpy().argmax(axis=1) == Y).mean()
    assert training.evaluate(net, data) == pytest.approx((loss, accuracy, 50), abs=1e-6)
    assert capsys.readouterr() == ("", "")


def test_a_regression_has_no_accuracy(capsys):
    net = network(outputs=1)
    history = training.fit(net, [(X, X[:, 0])], trainer=quick(net), loss=gluon.loss.L2Loss())
    assert history.train_loss[-1] < 0.01 and math.isnan(history.train_accuracy[-1])
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 5 and lines[-1].startswith("5 of 5 epochs")
    assert "accuracy" not in lines[-1]


@pytest.mark.parametrize(("calls", "epochs", "steps"), [(0, 0, 0), (2, 0, 2), (9, 2, 5)])
def test_an_interrupt_stops_the_program_and_keeps_the_history(capsys, calls, epochs, steps):
    net, allowed = network(), list(range(calls))

    def interrupt(*_):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()

    with net.register_forward_hook(interrupt), pytest.raises(KeyboardInterrupt) as stop:
        training.fit(net, BATCHES, BATCHES)
    assert "training.last_history()" in stop.value.__notes__[0]
    history = training.last_history()
    assert (history.interrupted, history.epochs, len(history.steps)) == (True, epochs, steps)
    assert f"Interrupted after {epochs} of 5 epochs" in capsys.readouterr().out
    assert not mx.autograd.is_recording()
    assert training.fit(net, BATCHES, epochs=1, show=False).epochs == 1


@pytest.mark.parametrize("source", ["list", "iterator"])
def test_a_notebook_gets_curves_that_grow(monkeypatch, source):
    frames = []

    def keep(frame, raw):
        frames.append(frame["text/html"])

    monkeypatch.setattr(progress, "get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr(
        progress, "DisplayHandle", lambda: SimpleNamespace(display=keep, update=keep)
    )
    monkeypatch.setattr(progress, "REDRAW_SECONDS", -1)
    history = training.fit(network(), SOURCES[source](), BATCHES, epochs=2)
    assert len(set(frames)) == len(frames) == len(history.steps) + 2
    assert frames[-1].count("<polyline") == 4
    assert 'value="1.000"' in frames[-1] and history.latest() in frames[-1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (mx.dataset.NumpySlicesDataset((X, Y), ["x", "label"]), r"batch\(32\)"),
        ((X, Y), "must be a pair"),
        ([(X.astype("uint8"), Y)], "ToTensor"),
        ([(X, Y + 1)], "label 2, but the network scores only classes 0 to 1"),
        (iter(BATCHES), "used up"),
        ("photos", "Wanted batches"),
    ],
)
def test_mistakes_say_the_fix(data, message):
    with pytest.raises(MXNetError, match=message):
        training.fit(network(), data, show=False)
