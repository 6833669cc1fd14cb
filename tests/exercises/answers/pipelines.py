import itertools
import math

import numpy as np

import ndkit.dataset as ds
from ndkit import transforms


def chunks(samples, size):
    while chunk := list(itertools.islice(samples, size)):
        yield chunk


def tens(numbers):
    return ds.NumpySlicesDataset(10 * numbers, ["x"])


def through_a_buffer(samples, size, choose):
    buffer = list(itertools.islice(samples, size))
    while buffer:
        yield buffer.pop(choose(len(buffer)))
        buffer += itertools.islice(samples, 1)


def chosen_by(choose, labels, classes=None, dtype=bool):
    mask = np.zeros(len(labels), dtype)
    for label in set(labels.tolist()) if classes is None else classes:
        mask[choose(np.where(labels == label)[0])] = 1
    return mask


def a_third(rng):
    return lambda members: rng.permutation(members)[: len(members) // 3]


class count_batches:
    def right_by_rounding(samples, batch_size, drop_remainder, epochs):
        return epochs * (np.floor if drop_remainder else np.ceil)(samples / batch_size)

    def right_by_counting(samples, batch_size, drop_remainder, epochs):
        return len(range(batch_size - 1 if drop_remainder else 0, samples, batch_size)) * epochs

    def wrong_with_always_one_more(samples, batch_size, drop_remainder, epochs):
        """An empty last batch"""
        return (samples // batch_size + (0 if drop_remainder else 1)) * epochs

    def wrong_over_all_epochs(samples, batch_size, drop_remainder, epochs):
        """Repeated before batching"""
        return (math.floor if drop_remainder else math.ceil)(samples * epochs / batch_size)

    def wrong_with_round(samples, batch_size, drop_remainder, epochs):
        return (int if drop_remainder else round)(samples / batch_size) * epochs


class padded_batches:
    def right_by_chunks(samples, size, filler):
        for chunk in chunks(samples, size):
            yield (chunk + [filler] * size)[:size]

    def right_by_zip_longest(samples, size, filler):
        return map(list, itertools.zip_longest(*[samples] * size, fillvalue=filler))

    def wrong_as_a_list(samples, size, filler):
        """Not lazy"""
        return list(padded_batches.right_by_chunks(samples, size, filler))

    def wrong_with_one_filler(samples, size, filler):
        return ([*chunk, filler][:size] for chunk in chunks(samples, size))

    def wrong_with_zeros(samples, size, filler):
        return padded_batches.right_by_chunks(samples, size, 0)

    def wrong_for_a_sample_of_zero(samples, size, filler):
        while first := next(samples, None):
            yield [first, *(next(samples, filler) for _ in range(size - 1))]


class two_epochs:
    def right_with_a_full_buffer(numbers, batch_size):
        data = ds.NumpySlicesDataset(numbers, ["x"]).map(lambda x: 10 * x)
        return data.shuffle(len(numbers)).batch(batch_size, drop_remainder=False).repeat(2)

    def right_from_a_shuffling_source(numbers, batch_size):
        data = ds.NumpySlicesDataset(numbers, ["x"], shuffle=True).batch(batch_size)
        return data.repeat(2).map(lambda x: x * 10.0)

    def wrong_in_threes(numbers, batch_size):
        return tens(numbers).shuffle().batch(3).repeat(2)

    def wrong_with_a_buffer_of_two(numbers, batch_size):
        """Shuffle buffer too small"""
        return tens(numbers).shuffle(2).batch(batch_size).repeat(2)

    def wrong_with_a_buffer_of_one_batch(numbers, batch_size):
        return tens(numbers).shuffle(batch_size).batch(batch_size).repeat(2)

    def wrong_with_a_buffer_of_ten(numbers, batch_size):
        return tens(numbers).shuffle(10).batch(batch_size).repeat(2)

    def wrong_repeated_first(numbers, batch_size):
        """Repeat before batch"""
        return tens(numbers).shuffle().repeat(2).batch(batch_size)

    def wrong_without_the_remainder(numbers, batch_size):
        return tens(numbers).shuffle().batch(batch_size, drop_remainder=True).repeat(2)

    def late_shuffled_once(numbers, batch_size):
        return tens(transforms.rng().permutation(numbers)).batch(batch_size).repeat(2)


class buffered_shuffle:
    def right_by_refilling(samples, buffer_size, rng):
        return through_a_buffer(samples, buffer_size, lambda n: int(rng.random() * n))

    def right_by_replacing(samples, buffer_size, rng):
        buffer = list(itertools.islice(samples, buffer_size))
        for sample in samples:
            place = rng.integers(0, buffer_size)
            yield buffer[place]
            buffer[place] = sample
        yield from rng.permutation(buffer)

    def wrong_as_a_list(samples, buffer_size, rng):
        """Not lazy"""
        return list(through_a_buffer(samples, buffer_size, rng.integers))

    def wrong_from_a_list(samples, buffer_size, rng):
        """Not lazy"""
        yield from through_a_buffer(iter(list(samples)), buffer_size, rng.integers)

    def wrong_by_one_place(samples, buffer_size, rng):
        """Buffer too large"""
        return through_a_buffer(samples, buffer_size + 1, rng.integers)

    def wrong_with_the_rest_in_order(samples, buffer_size, rng):
        return through_a_buffer(
            samples, buffer_size, lambda n: rng.integers(n) * (n == buffer_size)
        )

    def wrong_without_the_newest(samples, buffer_size, rng):
        return through_a_buffer(samples, buffer_size, lambda n: rng.integers(max(n - 1, 1)))

    def wrong_from_another_generator(samples, buffer_size, rng):
        return through_a_buffer(samples, buffer_size, np.random.default_rng().integers)


class validation_mask:
    def right_by_permutation(labels, rng):
        return chosen_by(a_third(rng), labels)

    def right_by_sorting(labels, rng):
        order = np.lexsort([rng.random(len(labels)), labels])
        return np.isin(np.arange(len(labels)), order[::3])

    def wrong_with_one_of_each(labels, rng):
        return chosen_by(rng.choice, labels)

    def wrong_with_replacement(labels, rng):
        return chosen_by(lambda members: rng.choice(members, len(members) // 3), labels)

    def wrong_for_classes_from_zero_only(labels, rng):
        return chosen_by(a_third(rng), labels, range(len(set(labels))))

    def wrong_for_two_classes_only(labels, rng):
        return chosen_by(a_third(rng), labels, {labels.min(), labels.max()})

    def wrong_over_all_classes(labels, rng):
        """Not stratified"""
        return rng.permutation(len(labels)) < len(labels) // 3

    def late_in_floats(labels, rng):
        return chosen_by(a_third(rng), labels, dtype=float)
