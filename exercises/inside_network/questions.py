"""Exercise 12: inside a network."""

import numpy as np

from ndkit import nd
from ndkit.grader import Mistake, Question, Values, Written


def numbers(rng, *shape):
    return rng.normal(size=shape).round(2)


def distinct_maps(rng, size):
    """Most values are negative, and with size 3 they all are."""
    shape = [(2, 2, 3), (2, 4, 3), (4, 3, 2), (3, 4, 5), rng.integers(4, 7, 3)][size - 1]
    count = int(np.prod(shape))
    return (rng.permutation(count).reshape(shape) - (1 if size == 3 else 0.75) * count,)


strongest = Question(
    "strongest",
    points=1,
    cases=distinct_maps,
    hints=[
        "With no axis, argmax counts positions as if the array were flattened.",
        "Look up np.unravel_index, or use divmod twice.",
    ],
    mistakes=[
        Mistake(
            "A flat position",
            "Turn that one number into a channel, a row and a column.",
            lambda solution, maps: maps.argmax(),
        ),
        Mistake(
            "Signs ignored",
            "The largest value is wanted, not the one furthest from zero.",
            lambda solution, maps: solution(np.abs(maps)),
        ),
    ],
)


def batch_and_weights(rng, size):
    channels, filters, classes = [(1, 2, 3), (1, 3, 3), (3, 4, 2), (2, 3, 5), (4, 5, 4)][size - 1]
    shapes = {
        "conv": (filters, channels, 3, 3),
        "conv_bias": (filters,),
        "dense": (classes, filters),
        "dense_bias": (classes,),
    }
    weights = {name: nd.array(numbers(rng, *shape)) for name, shape in shapes.items()}
    return nd.array(numbers(rng, size, channels, size + 2, 4 + size // 3)), weights


def network_with(pool, stride=(2, 2)):
    """A wrong answer, in which `pool` is all that comes between convolution and dense layer."""

    def mistake(solution, x, weights):
        options = {"kernel": (3, 3), "pad": (1, 1), "num_filter": len(weights["conv"])}
        maps = nd.Convolution(x, weights["conv"], weights["conv_bias"], stride=stride, **options)
        return nd.dot(pool(maps), weights["dense"].T) + weights["dense_bias"]

    return mistake


forward = Question(
    "forward",
    points=3,
    cases=batch_and_weights,
    check=Values(atol=1e-4),
    forbid=["ndkit.gluon"],
    hints=[
        "Print the shape after each of four steps: convolution, ReLU, pooling, dense.",
        "The pooling is a mean over two axes, which leaves the shape (batch, filters).",
        "The dense weight is (classes, inputs), so use its transpose.",
    ],
    mistakes=[
        Mistake(
            "No ReLU",
            "The convolution's activation is part of the network.",
            network_with(lambda maps: maps.mean(axis=(2, 3))),
        ),
        Mistake(
            "ReLU after the mean",
            "ReLU and a maximum can change places, but ReLU and a mean cannot.",
            network_with(lambda maps: nd.relu(maps.mean(axis=(2, 3)))),
        ),
        Mistake(
            "Stride left out",
            "Gluon's strides=2 is nd.Convolution's stride=(2, 2).",
            network_with(lambda maps: nd.relu(maps).mean(axis=(2, 3)), stride=(1, 1)),
        ),
        Mistake(
            "Dense bias left out",
            "Add the dense layer's bias to the scores.",
            lambda solution, x, weights: solution(x, weights) - weights["dense_bias"],
        ),
        Mistake(
            "Probabilities, not scores",
            "The network ends at the dense layer. Softmax belongs to the loss.",
            lambda solution, x, weights: nd.softmax(solution(x, weights)),
        ),
    ],
)


def two_layers(rng, size):
    """The magnitudes are whole numbers that all differ. The strongest filter to go has a single
    large weight, so that ranking by squares or by the largest weight would keep it."""
    shape = [(3, 2, 1, 1), (4, 1, 2, 2), (5, 2, 2, 3), (4, 3, 3, 2), (7, 2, 3, 3)][size - 1]
    filters, each, count = shape[0], int(np.prod(shape[1:])), [1, 2, 2, 3, 4][size - 1]
    weight = np.array([rng.multinomial(20 + n, np.ones(each) / each) for n in range(filters)])
    weight[count - 1] = rng.permutation(np.eye(each)[0]) * (19 + count)
    weight = (rng.permutation(weight) * rng.choice([-1, 1], weight.shape)).reshape(shape) / 4
    following = numbers(rng, 2 + size // 3, filters, 1, 1 + size // 4)
    return weight, numbers(rng, filters), following, count


def keeping(kept, weight, bias, next_weight):
    return weight[kept], bias[kept], next_weight[:, kept]


def by_signed_sum(solution, weight, bias, next_weight, count):
    kept = np.sort(np.argsort(weight.sum(axis=(1, 2, 3)), kind="stable")[count:])
    return keeping(kept, weight, bias, next_weight)


def by_squares(solution, weight, bias, next_weight, count):
    kept = np.sort(np.argsort((weight**2).sum(axis=(1, 2, 3)), kind="stable")[count:])
    return keeping(kept, weight, bias, next_weight)


def in_order_of_size(solution, weight, bias, next_weight, count):
    kept = np.argsort(np.abs(weight).sum(axis=(1, 2, 3)))[count:]
    return keeping(kept, weight, bias, next_weight)


remove_filters = Question(
    "remove_filters",
    points=3,
    cases=two_layers,
    hints=[
        "Sum over every axis but the first, to get one magnitude for each filter.",
        "argsort lists the filters from least to greatest. Drop some, and sort those that remain.",
        "Which axis of next_weight has one entry for each of these filters?",
    ],
    mistakes=[
        Mistake(
            "No absolute value",
            "An edge kernel sums to 0, yet it matters. Add up the weights without their signs.",
            by_signed_sum,
        ),
        Mistake(
            "Squares, not absolute values",
            "Here a magnitude is the sum of the absolute values. np.linalg.norm adds up squares.",
            by_squares,
        ),
        Mistake("Filters reordered", "Keep the others in their original order.", in_order_of_size),
        Mistake(
            "Next layer unchanged",
            "The next layer now gets fewer maps, so it must lose the kernels that read the others.",
            lambda solution, w, b, after, count: (*solution(w, b, after, count)[:2], after),
        ),
    ],
)


def layers_and_column(rng, size):
    ranges = (2, 6), (1, 4), (0, 3)
    layers = [tuple(int(rng.integers(*limits)) for limits in ranges) for _ in range(size)]
    return layers, int(rng.integers(0, 6))


field_of = Question(
    "field_of",
    points=3,
    cases=layers_and_column,
    examples=[([(3, 1, 1)], 0), ([(5, 2, 2), (2, 3, 0), (3, 2, 1)], 2)],
    hints=[
        "For one layer: where does the window of output column c begin, and where does it end?",
        "It begins at c times the stride, minus the padding.",
        "Go from the last layer back to the first, carrying both ends of the range.",
    ],
    mistakes=[
        Mistake(
            "Layers in the wrong order",
            "Start from the activation, at the last layer, and work back to the picture.",
            lambda solution, layers, column: solution(layers[::-1], column),
        ),
        Mistake(
            "Padding ignored",
            "Padding moves every window to the left.",
            lambda solution, layers, column: solution([(w, s, 0) for w, s, _ in layers], column),
        ),
    ],
)


def convolution_and_norm(rng, size):
    """From size 3, one variance is so small that the 0.00001 matters."""
    shape = [(2, 2, 2, 2), (3, 1, 2, 2), (2, 3, 1, 1), (4, 2, 3, 2), (5, 3, 3, 3)][size - 1]
    variance = rng.uniform(0.2, 3, shape[0]).round(2)
    if size > 2:
        variance[-1] = 0.0001
    return numbers(rng, *shape), *numbers(rng, 4, shape[0]), variance


fold = Question(
    "fold",
    points=4,
    cases=convolution_and_norm,
    check=Values(atol=1e-4),
    hints=[
        "Write y as (weighted sum + bias), put that into the formula, and multiply out.",
        "What multiplies the weighted sum can multiply the weights instead. The rest is the bias.",
        "Give the multiplier three more axes of length 1, so that it lines up with the filters.",
    ],
    mistakes=[
        Mistake(
            "Old bias dropped",
            "The convolution's own bias passes through the batch norm too.",
            lambda solution, weight, bias, *rest: solution(weight, 0 * bias, *rest),
        ),
        Mistake(
            "No square root",
            "Divide by the square root of the variance.",
            lambda solution, *args: solution(*args[:-1], args[-1] ** 2),
        ),
        Mistake(
            "0.00001 left out",
            "Add it to the variance, inside the square root. It matters when the variance is tiny.",
            lambda solution, *args: solution(*args[:-1], args[-1] - 0.00001),
        ),
    ],
)

QUESTIONS = [
    strongest,
    forward,
    remove_filters,
    field_of,
    fold,
    Written("when_magnitude_misleads", points=2),
]
