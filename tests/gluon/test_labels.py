"""A label that cannot be right is an error wherever labels are used."""

import numpy as np
import pytest

import ndkit as mx
from ndkit import MXNetError, gluon, nd

USES = {
    "loss": lambda scores, labels: gluon.loss.SoftmaxCrossEntropyLoss()(scores, labels),
    "metric": lambda scores, labels: mx.metric.Accuracy().update(labels, scores),
    "one_hot": lambda scores, labels: labels.one_hot(3),
    "evaluate": lambda scores, labels: mx.training.evaluate(lambda x: x, [(scores, labels)]),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("label", [3, -1, 0.5, np.nan])
def test_an_impossible_class(ctx, use, label):
    use(nd.ones((2, 3), ctx), nd.array([0, 2], ctx))
    with pytest.raises(MXNetError, match="only classes 0 to 2"):
        use(nd.ones((2, 3), ctx), nd.array([0, label], ctx))


def test_a_sample_with_no_weight_may_have_any_label():
    loss = gluon.loss.SoftmaxCrossEntropyLoss()
    losses = loss(nd.zeros((2, 2)), nd.array([1, -1]), nd.array([[1], [0]]))
    assert losses.asnumpy().tolist() == pytest.approx([np.log(2), 0])


def test_probabilities_and_classes_are_not_taken_for_each_other():
    with pytest.raises(MXNetError, match="from 0 to 1"):
        gluon.loss.SoftmaxCELoss(sparse_label=False)(nd.ones((1, 2)), nd.array([[0, 3]]))
    with pytest.raises(MXNetError, match=r"preds > 0\.5"):
        mx.metric.Accuracy().update(nd.array([0, 1]), nd.array([0.2, 0.9]))
    with pytest.raises(MXNetError, match="adding up to 1"):
        nd.random.multinomial(nd.array([1, 1, 2]))
