import itertools
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ndkit.dataset as ds
from ndkit import MXNetError
from ndkit.dataset import stages
from ndkit.dataset.pipeline.sample import Sample


def numbers(count=5, **options):
    return ds.NumpySlicesDataset(np.arange(count), ["x"], **options)


def counter(count=5, column="x", **options):
    return ds.GeneratorDataset(lambda: ((n,) for n in range(count)), [column], **options)


def values(dataset):
    return [row[0].tolist() for row in dataset]


@pytest.fixture(params=[numbers, counter])
def make(request):
    return request.param


def test_a_program_in_mindspore_style():
    def pairs():
        for n in range(3):
            yield (np.array([n, -n]),)

    left = ds.GeneratorDataset(pairs, ["data"])
    right = ds.GeneratorDataset(pairs, ["other"]).map(input_columns="other", operations=np.square)
    both = ds.zip((left, right)).batch(batch_size=2, drop_remainder=True).repeat(2)
    rows = list(both.create_dict_iterator())
    assert len(rows) == both.get_dataset_size() == 2
    for row in rows:
        assert list(row) == ["data", "other"]
        assert row["data"].tolist() == [[0, 0], [1, -1]]
        assert row["other"].tolist() == [[0, 0], [1, 1]]


def test_stages_are_lazy_and_leave_their_input_alone(make):
    seen = []
    data = make()
    doubled = data.map(lambda x: seen.append(int(x)) or 2 * x)
    assert seen == []
    assert next(iter(doubled)) == (0,)
    assert seen == [0]
    assert values(data) == [0, 1, 2, 3, 4]
    assert values(doubled) == values(doubled) == [0, 2, 4, 6, 8]


def test_batch(make):
    assert values(make().batch(2)) == [[0, 1], [2, 3], [4]]
    assert values(make().batch(2, True, 2)) == [[0, 1], [2, 3]]
    assert values(make().batch(9, drop_remainder=True)) == []
    assert values(make(3).repeat(2).batch(2)) == [[0, 1], [2, 0], [1, 2]]
    assert values(make(3).batch(2).repeat(2)) == [[0, 1], [2], [0, 1], [2]]


def test_batch_names_the_pictures_that_do_not_stack():
    sizes = ds.NumpySlicesDataset([np.zeros((4, 6, 3)), np.zeros((6, 4, 3))], ["image"])
    with pytest.raises(MXNetError, match=r"sample 0 is \(4, 6, 3\).*1 is \(6, 4, 3\).*Resize"):
        list(sizes.batch(2))
    types = ds.NumpySlicesDataset([np.zeros((2, 2), "uint8"), np.zeros((2, 2), "float32")], ["x"])
    with pytest.raises(MXNetError, match=r"uint8.*float32"):
        list(types.batch(2))


def test_endless_repeat(make):
    endless = make(2).repeat()
    assert values(endless.take(5)) == [0, 1, 0, 1, 0]
    assert endless.take(5).get_dataset_size() == 5
    assert values(make(0).repeat()) == []
    with pytest.raises(MXNetError, match="endless"):
        endless.batch(2).get_dataset_size()
    with pytest.raises(MXNetError, match="endless"):
        endless.shuffle()


STEPS = {
    "take": (lambda d, n: d.take(n), lambda rows, n: rows[:n]),
    "skip": (lambda d, n: d.skip(n), lambda rows, n: rows[n:]),
    "repeat": (lambda d, n: d.repeat(n), lambda rows, n: rows * n),
    "prefetch": (lambda d, n: d.prefetch(n), lambda rows, n: rows),
    "map": (lambda d, n: d.map(lambda x: x + n), lambda rows, n: [x + n for x in rows]),
    "filter": (lambda d, n: d.filter(lambda x: x % n), lambda rows, n: [x for x in rows if x % n]),
}


@given(
    count=st.integers(0, 9),
    steps=st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(1, 4)), max_size=4),
    size=st.integers(1, 4),
)
def test_any_chain_agrees_with_lists(make, count, steps, size):
    data, rows = make(count), list(range(count))
    for name, n in steps:
        data, rows = STEPS[name][0](data, n), STEPS[name][1](rows, n)
    assert data.get_dataset_size() == len(rows)
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    assert values(data.batch(size)) == batches
    assert data.batch(size).get_dataset_size() == len(batches)
    assert data.batch(size, drop_remainder=True).get_dataset_size() == len(rows) // size


@pytest.mark.filterwarnings("ignore:A shuffle buffer")
def test_a_sample_moves_forward_by_less_than_the_buffer(make):
    order = values(make(200).shuffle(5))
    assert sorted(order) == list(range(200))
    assert max(sample - position for position, sample in enumerate(order)) == 4
    assert values(make().shuffle(1)) == [0, 1, 2, 3, 4]


@pytest.mark.filterwarnings("ignore:A shuffle buffer")
def test_shuffling_a_source_by_index_gives_the_order_of_the_buffer():
    assert values(numbers(30).shuffle(7)) == values(counter(30).shuffle(7))


def test_a_full_shuffle_reaches_every_order_about_equally():
    data = numbers(3).shuffle()
    orders = [tuple(values(data)) for _ in range(600)]
    assert all(65 < orders.count(order) < 135 for order in itertools.permutations(range(3)))


def test_weak_shuffles_warn(make):
    with pytest.warns(UserWarning, match="buffer of 2"):
        list(make().shuffle(2))
    with pytest.warns(UserWarning, match="Shuffle before batch"):
        make().batch(2).shuffle()
    with warnings.catch_warnings(action="error"):
        list(make().shuffle(5).batch(2).shuffle(2))
        list(make(shuffle=True).shuffle(2))


def test_map_columns():
    data = ds.NumpySlicesDataset({"a": [1], "b": [10], "c": [100]})

    def row(*operations, **options):
        mapped = data.map(list(operations), **options)
        return [(name, int(x)) for name, x in next(mapped.create_dict_iterator()).items()]

    assert row(np.negative, lambda x: x + 5) == [("a", 4), ("b", 10), ("c", 100)]
    assert row(np.negative, input_columns="b", output_columns="n")[1] == ("n", -10)
    assert row(np.subtract, input_columns=["c", "a"], output_columns="d") == [("d", 99), ("b", 10)]
    both = {"output_columns": ["a", "twice"], "columns_order": ["c", "twice"]}
    assert row(lambda x: (x, 2 * x), **both) == [("c", 100), ("twice", 2)]


def test_pil_images_pass_between_maps_and_leave_as_arrays():
    data = ds.NumpySlicesDataset(np.zeros((2, 4, 6, 3), "uint8"), ["image"])
    halved = data.map(Image.fromarray).map(lambda picture: picture.reduce(2))
    assert next(iter(halved))[0].shape == (2, 3, 3)
    assert next(iter(halved.batch(2)))[0].shape == (2, 2, 3, 3)


def test_zip():
    zipped = numbers(5).zip(counter(3, "y"))
    assert [tuple(map(int, row)) for row in zipped] == [(0, 0), (1, 1), (2, 2)]
    assert zipped.get_dataset_size() == 3
    assert len(ds.zip([numbers(2).repeat(), ds.NumpySlicesDataset({"y": [7, 8, 9]})])) == 3
    assert next(zipped.skip(1).create_tuple_iterator(["y"])) == (1,)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda d: d.batch(0), "batch_size must be at least 1, not 0"),
        (lambda d: d.batch(2.5), "not 2.5"),
        (lambda d: d.shuffle(True), "buffer_size"),
        (lambda d: d.repeat(0), "count"),
        (lambda d: d.take(-2), "at least 0"),
        (lambda d: d.map("x"), "input_columns="),
        (lambda d: d.map(abs, input_columns="y"), r"no column 'y'. The columns are \['x'\]"),
        (lambda d: d.map(abs, columns_order=["z"]), "no column 'z'"),
        (lambda d: d.map(abs, num_parallel_workers=10**6), "limit is 256"),
        (lambda d: list(d.map(lambda x: None)), "`return` missing"),
        (lambda d: list(d.map(lambda x: (x, x))), "returned 2 value"),
        (lambda d: d.filter(3), "takes a function"),
        (lambda d: ds.zip((d, d)), "Two columns would be called 'x'"),
        (lambda d: ds.zip(d), "tuple of datasets"),
        (lambda d: d.zip([np.arange(3)]), "NumpySlicesDataset"),
        (lambda d: d.create_dict_iterator(epoch=-1), "epoch"),
    ],
)
def test_mistakes_say_the_fix(mistake, message):
    with pytest.raises(MXNetError, match=message):
        mistake(numbers())


def test_repr_reads_as_the_recipe():
    text = repr(numbers().shuffle().map(abs).batch(2))
    assert text == "<NumpySlicesDataset.shuffle().map(abs).batch(2): length 3, columns ['x']>"


@pytest.mark.parametrize("cut", [np.s_[:], np.s_[:1]], ids=["whole", "crop"])
def test_runs_keep_the_order_and_hold_only_so_many_bytes(cut):
    made = []

    def samples():
        for number in range(10):
            made.append(number)
            yield Sample((np.full(100, number, np.uint8)[cut],), str(number))

    seen = [(sample.values[0][0], len(made)) for sample in stages.in_runs(samples(), 400)]
    assert seen == list(zip(range(10), [4] * 4 + [8] * 4 + [10] * 2, strict=True))
