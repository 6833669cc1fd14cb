"""Exercise 7: pipelines."""

import itertools
import warnings

import numpy as np

import ndkit.dataset as ds
from ndkit.grader import Mistake, Properties, Question, Stream, Values, Written


def sizes(rng, size):
    batch_size = int(rng.integers(3, 5 * size + 1))
    samples = batch_size * int(rng.integers(1, 4)) + int(rng.integers(batch_size))
    return samples, batch_size, bool(rng.integers(2)), size + 1


count_batches = Question(
    "count_batches",
    points=1,
    cases=sizes,
    examples=[
        (10, 4, False, 2),
        (10, 4, True, 2),
        (8, 4, False, 3),
        (3, 4, True, 2),
        (5, 4, False, 1),
    ],
    forbid=["ndkit.dataset"],
    hints=[
        "Count one epoch first. // gives the full batches, and % what is left over.",
        "There is a short batch only if something is left over and it is not dropped.",
    ],
    mistakes=[
        Mistake(
            "Repeated before batching",
            "Here batch comes first, so each epoch has a remainder of its own.",
            lambda solution, samples, size, drop, epochs: solution(samples * epochs, size, drop, 1),
        ),
        Mistake(
            "Short batch forgotten",
            "Unless it is dropped, the remainder makes one more batch.",
            lambda solution, samples, size, drop, epochs: solution(samples, size, True, epochs),
        ),
        Mistake(
            "An empty last batch",
            "When the batch size divides the samples exactly, there is no short batch.",
            lambda solution, samples, size, drop, epochs: (samples // size + (not drop)) * epochs,
        ),
    ],
)


def stream_and_size(rng, size):
    """A sample may be 0. None equals the filler."""
    batch_size, count = [(2, 3), (4, 5), (3, 6), (3, 7), (5, int(rng.integers(11, 15)))][size - 1]
    samples = rng.integers(1, 99, count)
    samples[size // 2] = 0
    return Stream(samples.tolist(), endless=size == 4), batch_size, -size


def whole_batches(solution, samples, size, filler):
    return (group for group in solution(samples, size, filler) if filler not in group)


def short_last_batch(solution, samples, size, filler):
    return ([x for x in group if x != filler] for group in solution(samples, size, filler))


def batch_of_filler(solution, samples, size, filler):
    group = []
    for group in solution(samples, size, filler):
        yield group
    if filler not in group:
        yield [filler] * size


def one_list_reused(solution, samples, size, filler):
    group = []
    for batch in solution(samples, size, filler):
        group[:] = batch
        yield group
        if filler not in batch:
            group.clear()


def not_lazy(solution, samples, *rest):
    return solution(iter(list(samples)), *rest)


NOT_LAZY = Mistake(
    "Not lazy",
    "Your function reads all of the input before it gives anything. Do not make a list of the "
    "input, or of the results: yield each result as soon as it is ready.",
    not_lazy,
)

padded_batches = Question(
    "padded_batches",
    points=3,
    cases=stream_and_size,
    examples=[(Stream([1, 2, 3, 4, 5]), 3, 0), (Stream([]), 2, 0), (Stream([7, 8]), 1, -1)],
    check=Values(take=6),
    hints=[
        "Loop over the samples and append each to a list. When the list is full, yield it.",
        "After yielding, start a new list. The reader may still be holding the old one.",
        "After the loop, the list may hold a remainder. If it does, lengthen it and yield it.",
    ],
    mistakes=[
        Mistake("Remainder lost", "After the loop, yield what is left over.", whole_batches),
        Mistake("Last batch not filled", "Add filler until it is full.", short_last_batch),
        Mistake(
            "A batch of nothing but filler",
            "If nothing is left over, there is no last batch to fill.",
            batch_of_filler,
        ),
        Mistake(
            "One list used again",
            "Emptying the list also empties the batch that you yielded. Start a new list.",
            one_list_reused,
        ),
        NOT_LAZY,
    ],
)


def numbers_and_size(rng, size):
    """Sorted, so that a weak shuffle shows in which number comes first. There are so many that two
    passes have the same order less than once in 10**12."""
    batch_size = [7, 12, 9, 10, 8][size - 1] + int(rng.integers(2))
    count = 2 * batch_size + int(rng.integers(1, 5))
    return np.sort(rng.permutation(np.arange(1, 60))[:count]), batch_size


def pipeline(*stages, buffer_size=None):
    """The mistake of applying these stages, in this order."""

    def build(solution, numbers, batch_size):
        data = ds.NumpySlicesDataset(numbers, "x")
        arguments = {"map": lambda x: 10 * x, "batch": batch_size, "repeat": 2}
        with warnings.catch_warnings(action="ignore"):
            for stage in stages:
                data = getattr(data, stage)(arguments.get(stage, buffer_size))
        return data

    return build


def passes(batches):
    return np.concatenate([np.ravel(batch) for batch in batches]).reshape(2, -1)


def each_pass_is_whole(batches, numbers, batch_size):
    return np.sort(passes(batches)) == 10 * numbers


def the_orders_differ(batches, numbers, batch_size):
    return not np.array_equal(*passes(batches))


two_epochs = Question(
    "two_epochs",
    points=2,
    cases=numbers_and_size,
    check=Properties(
        ["shape", "samples", "varies", "repeatable", "distribution"],
        draws=100,
        own={
            "Each pass holds every number once.": each_pass_is_whole,
            "The second pass has a new order.": the_orders_differ,
        },
    ),
    visible=2,
    hidden=2,
    hints=[
        "A stage returns a new dataset. Is every result kept?",
        "Which stage must see single samples? Which must see a whole pass, with its short batch?",
        "How large must a shuffle buffer be to mix fully?",
    ],
    mistakes=[
        Mistake(
            "Repeat before batch",
            "One batch then holds numbers from both passes. Put repeat last.",
            pipeline("shuffle", "map", "repeat", "batch"),
        ),
        Mistake(
            "Shuffle after batch",
            "That moves whole batches, and the same numbers stay together. Shuffle first.",
            pipeline("map", "batch", "shuffle", "repeat"),
        ),
        Mistake(
            "Shuffle buffer too small",
            "With a buffer of 2, one of the first two numbers always comes first.",
            pipeline("shuffle", "map", "batch", "repeat", buffer_size=2),
        ),
        Mistake(
            "Result of map thrown away",
            "map leaves its dataset as it was. Keep what it returns.",
            pipeline("shuffle", "batch", "repeat"),
        ),
    ],
)


def short_stream(rng, size):
    """Few enough that each order comes often. Only the endless inputs outlast the three items that
    are compared. A sample may be 0."""
    count, buffer_size = [(3, 2), (3, 5), (5, 2), (3, 3), (6, 3)][size - 1]
    samples = rng.permutation([0, *rng.permutation(np.arange(1, 50))[: count - 1]])
    return Stream(samples.tolist(), endless=count > 3), buffer_size, rng


def in_chunks(solution, samples, buffer_size, rng):
    while chunk := list(itertools.islice(samples, buffer_size)):
        yield from rng.permutation(chunk).tolist()


def never_emptied(solution, samples, buffer_size, rng):
    buffer = list(itertools.islice(samples, buffer_size - 1))
    for sample in samples:
        buffer.append(sample)
        yield buffer.pop(rng.integers(buffer_size))


buffered_shuffle = Question(
    "buffered_shuffle",
    points=3,
    cases=short_stream,
    check=Properties(["shape", "varies", "repeatable", "outcomes"], draws=600, take=3),
    visible=4,
    hidden=5,
    forbid=["ndkit.dataset"],
    hints=[
        "A list makes a good buffer: append puts a sample in, and pop(i) takes sample i out.",
        "Use two loops: one while there is input, and one while the buffer has something left.",
    ],
    mistakes=[
        Mistake(
            "Buffer never emptied",
            "When the input ends there are still samples in the buffer. Yield them too.",
            never_emptied,
        ),
        Mistake(
            "Shuffled in separate chunks",
            "Take in a new sample after each one that you yield, not after emptying the buffer.",
            in_chunks,
        ),
        Mistake(
            "Buffer too large",
            "Yield as soon as the buffer holds buffer_size samples, and do not read further ahead.",
            lambda solution, samples, buffer_size, rng: solution(samples, buffer_size + 1, rng),
        ),
        NOT_LAZY,
    ],
)


def few_labels(rng, size):
    """Few enough that each choice comes often. The classes need not be 0, 1 and 2."""
    counts = [[3], [6, 3], [3, 3, 3], [6], [3, 3]][size - 1]
    return rng.permutation(np.repeat(rng.permutation(9)[: len(counts)], counts)), rng


def first_of_each_class(solution, labels, rng):
    earlier = np.array([np.sum(labels[:n] == label) for n, label in enumerate(labels)])
    return earlier < np.bincount(labels)[labels] // 3


validation_mask = Question(
    "validation_mask",
    points=4,
    cases=few_labels,
    check=Properties(
        ["shape", "varies", "repeatable", "outcomes"],
        draws=900,
        own={"The result's dtype is bool.": lambda mask, *args: np.asarray(mask).dtype == bool},
    ),
    examples=[
        (np.array(labels), np.random.default_rng(0))
        for labels in ([4, 1, 1, 4, 1, 4], [7, 2, 7, 7, 2, 7, 2, 7, 7], [0, 5, 3, 3, 0, 5, 5, 3, 0])
    ],
    visible=0,
    hidden=3,
    forbid=["ndkit.dataset"],
    hints=[
        "Start with all False, and take one class at a time: np.unique lists the classes.",
        "np.flatnonzero(labels == 4) gives the positions of class 4. Choose among those.",
        "rng.choice can pick the same position twice unless you pass replace=False.",
    ],
    mistakes=[
        Mistake(
            "Not stratified",
            "A third of the whole is not a third of each class. Choose within each class.",
            lambda solution, labels, rng: solution(0 * labels, rng),
        ),
        Mistake(
            "Not random",
            "The first few of a class may have something in common. Choose with rng.",
            first_of_each_class,
        ),
    ],
)

QUESTIONS = [
    count_batches,
    padded_batches,
    two_epochs,
    buffered_shuffle,
    validation_mask,
    Written("leak", points=1),
]
