"""Exercise 6: from a folder to arrays."""

import numpy as np

from ndkit.grader import Folder, Mistake, Question, Stream, Values, Written

LIBRARY = ["ndkit.dataset", "ndkit.transforms"]
ANIMALS = ["ant", "bee", "cat", "dog", "eel", "fox", "hen", "owl"]


def pixels(rng, *shape):
    return rng.integers(0, 256, shape).astype(np.uint8)


def normalised(rng, size):
    """Levels that are never close to a half, where rounding could go either way."""
    shape = (size, 4 + size // 3)
    levels = rng.integers(0, 255, shape) + rng.choice([0.4, 0.6], shape)
    levels[0, :3] = rng.integers(-40, -5), rng.integers(260, 300), rng.integers(0, 255) + 0.6
    levels[1:2, :2] = 0, 255
    return ((levels / 127.5 - 1).round(4),)


to_pixels = Question(
    "to_pixels",
    points=1,
    cases=normalised,
    check=Values(dtype=True),
    hints=[
        "Normalising subtracted 127.5 and then divided by it. Undo the last step first.",
        "astype(np.uint8) neither rounds nor limits. Do both before you call it.",
    ],
    mistakes=[
        Mistake(
            "Not rounded",
            "astype drops the fraction, so 99.8 becomes 99. Round first.",
            lambda solution, image: ((image + 1) * 127.5).clip(0, 255).astype(np.uint8),
        ),
        Mistake(
            "uint8 overflow",
            "Values outside 0-255 overflow, so bright pixels turn dark. Clip before converting.",
            lambda solution, image: ((image + 1) * 127.5).round().astype(int).astype(np.uint8),
        ),
    ],
)


def leaky_splits(rng, size):
    """The test split has copies of training pictures, and others that are very like them."""
    shapes = [(2, 1, 2, 1), (3, 2, 2, 1), (2, 2, 2, 3), (4, 3, 2, 1), (5, 2, 3, 3)]
    train = rng.permutation(256)[: np.prod(shapes[size - 1])].reshape(shapes[size - 1])
    train = train.astype(np.uint8)
    first, last = train[0], train[-1]
    mirrored, mixed = last[:, ::-1], np.concatenate([first[:1], last[1:]])
    early, late = first.copy(), last.copy()
    early[0, 0, 0] ^= 1
    late[-1, -1, -1] ^= 1
    if size > 3:
        train[1] = first
    test = [
        [mirrored, first, early],
        [last, mixed, first, mirrored],
        [late, early, mirrored],
        [mirrored, last, early, mixed, late, *pixels(rng, 3, *first.shape), first, last],
        rng.permutation([first, train[len(train) // 2], last, mirrored, mixed, early, late]),
    ][size - 1]
    return train, np.array(test)


def equal_elements(train, test):
    """(test, train, element)"""
    return (test[:, None] == train).reshape(len(test), len(train), -1)


def with_equal_sums(solution, train, test):
    return np.flatnonzero(np.isin(test.sum(axis=(1, 2, 3)), train.sum(axis=(1, 2, 3))))


find_leaks = Question(
    "find_leaks",
    points=2,
    cases=leaky_splits,
    forbid=LIBRARY,
    hints=[
        "Take each test picture in turn, with its position, and compare it with each in train.",
        "a == b compares element by element. (a == b).all() asks whether every element agrees.",
    ],
    mistakes=[
        Mistake(
            "One equal pixel is not a leak",
            "Every element must agree. On arrays, `picture in train` asks only whether any does.",
            lambda solution, *splits: np.flatnonzero(equal_elements(*splits).any(axis=(1, 2))),
        ),
        Mistake(
            "Sums compared, not pixels",
            "Different pictures can have the same sum or mean: a picture and its mirror image do. "
            "Compare every element.",
            with_equal_sums,
        ),
        Mistake(
            "Listed twice",
            "A picture can be in train more than once. Stop looking at its first match.",
            lambda solution, *splits: np.nonzero(equal_elements(*splits).all(axis=2))[0],
        ),
        Mistake(
            "Positions in train",
            "Return the positions that the pictures have in test.",
            lambda solution, train, test: solution(test, train),
        ),
    ],
)


def messy_split(rng, size):
    """One class has no folder, and one folder is of no class."""
    stranger, *classes = rng.permutation(ANIMALS)[: size + 3].tolist()
    numbers = iter(rng.permutation(99).tolist())
    present = classes[: size % 3] + classes[size % 3 + 1 :]
    names = [f"{name}/{{}}{['.jpg', '.png'][n % 2]}" for n, name in enumerate(present)]
    first, last = present[0], present[-1]
    names += [f"{last}/{{}}{rng.choice(['.JPG', '.Png'])}", f"{last}/._{{}}.jpg"]
    names += [
        [".ipynb_checkpoints/{}.png", f"{last}/{{}}.jpg.txt"],
        [f"{stranger}/{{}}.jpg", f"{first}/{{}}.old.png", f"{first}/.{{}}.png"],
        [f"{first}/old/{{}}.jpg", "{}.jpg", f"{last}/{{}}.jpeg"],
        [f"{stranger}/{last}/{{}}.png", f"{first}/IMG_{{}}.jPg", f"{first}/{{}}_jpg"],
        [f"{stranger}/{{}}.PNG", f"{last}/{first}/{{}}.png", f"{first}/{{}}.png.bak"],
    ][size - 1]
    return Folder({name.format(next(numbers)): "" for name in names}), classes


def own_labels(solution, root, classes):
    return solution(root, sorted(name for name in classes if (root / name).exists()))


def small_letters_only(solution, root, classes):
    return {name: label for name, label in solution(root, classes).items() if name[-3:].islower()}


def with_hidden_files(solution, root, classes):
    hidden = {path.name: classes.index(path.parent.name) for path in root.glob("*/.*")}
    return solution(root, classes) | hidden


def with_inner_folders(solution, root, classes):
    inner = {path.name: n for n, name in enumerate(classes) for path in root.glob(f"{name}/*/*")}
    return solution(root, classes) | inner


def with_jpeg(solution, root, classes):
    more = {path.name: classes.index(path.parent.name) for path in root.glob("*/*.jpeg")}
    return solution(root, classes) | more


label_files = Question(
    "label_files",
    points=3,
    cases=messy_split,
    forbid=LIBRARY,
    hints=[
        "Loop over classes with enumerate, not over the folders that happen to be in root.",
        "A class may have no folder here. Path.is_dir() tells you.",
        "A Path has .name and .suffix, and a string has .lower() and .startswith().",
    ],
    mistakes=[
        Mistake(
            "Labels counted from this split's folders",
            "A class is missing here, so the labels after it have shifted. Use classes.",
            own_labels,
        ),
        Mistake(
            "Capital suffixes missed",
            "Cameras write .JPG. Put the suffix in small letters before you compare it.",
            small_letters_only,
        ),
        Mistake(
            "Hidden files counted",
            "A file such as ._7.jpg holds no picture. Skip names that start with a dot.",
            with_hidden_files,
        ),
        Mistake(
            "Inner folders searched",
            "Take only the files that are directly inside a class's folder.",
            with_inner_folders,
        ),
        Mistake(
            "Other suffixes counted",
            "The lesson took .jpeg files too. This question asks for .jpg and .png only.",
            with_jpeg,
        ),
    ],
)


def two_splits(rng, size):
    shape = [(1, 2, 3), (2, 2, 3), (3, 2, 1), (2, 3, 3), (3, 3, 4)][size - 1]
    return pixels(rng, size + 1, *shape), pixels(rng, size, *shape)


standardise = Question(
    "standardise",
    points=3,
    cases=two_splits,
    check=Values(atol=1e-4),
    forbid=LIBRARY,
    hints=[
        "The network learnt on the training pictures' scale. Whose mean is that?",
        "One number for each channel: average over every axis but the last.",
    ],
    mistakes=[
        Mistake(
            "The test split's own statistics",
            "A pixel must be changed as it would be in training. Take both numbers from train.",
            lambda solution, train, test: solution(test, test),
        ),
        Mistake(
            "One mean for all channels",
            "Red, green and blue each need their own numbers. Give mean and std an axis argument.",
            lambda solution, train, test: (test - train.mean()) / train.std(),
        ),
    ],
)


def mixed_sizes(rng, size):
    """With size 3 the pictures are dark, so that a small error in a total shows."""
    pictures = [pixels(rng, n + 1, 2 + n % 3, 3) for n in rng.permutation(size + 1)]
    return (Stream([picture // 64 if size == 3 else picture for picture in pictures]),)


def average_of_pictures(solution, pictures):
    return tuple(np.mean([solution([picture]) for picture in pictures], axis=0))


def variance(solution, pictures):
    mean, std = solution(pictures)
    return mean, std**2


def squared_in_uint8(solution, pictures):
    rows = np.concatenate([picture.reshape(-1, 3) for picture in pictures])
    with np.errstate(invalid="ignore"):
        return rows.mean(0), np.sqrt((rows * rows).mean(0) - rows.mean(0) ** 2)


running_statistics = Question(
    "running_statistics",
    points=4,
    cases=mixed_sizes,
    check=Values(atol=0.01),
    forbid=[*LIBRARY, "numpy.concatenate", "numpy.vstack", "numpy.hstack"],
    hints=[
        "Keep three totals: the count of pixels, their sum, and the sum of their squares.",
        "reshape(-1, 3) gives a row for each pixel, so a sum over axis 0 has one number a channel.",
        "Does 200 squared fit in uint8? Convert to floats first.",
    ],
    mistakes=[
        Mistake(
            "Average of each picture's statistics",
            "That gives a small picture as much weight as a large one, and misses the differences "
            "between pictures. Add up over pixels, and divide once at the end.",
            average_of_pictures,
        ),
        Mistake(
            "uint8 overflow",
            "A square above 255 does not fit in uint8. Convert to floats before squaring.",
            squared_in_uint8,
        ),
        Mistake("Variance, not standard deviation", "Take the square root.", variance),
    ],
)

QUESTIONS = [
    to_pixels,
    find_leaks,
    label_files,
    standardise,
    running_statistics,
    Written("choose_a_format", points=1),
]
