import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ndkit.dataset as ds
from ndkit import MXNetError
from ndkit.errors import FormatError


def sorted_source(labels, **options):
    return ds.NumpySlicesDataset({"x": np.arange(len(labels)), "label": labels}, **options)


def sorted_generator(labels, **options):
    return ds.GeneratorDataset(lambda: enumerate(labels), ["x", "label"], **options)


def column(dataset, name="x"):
    return [int(row[name]) for row in dataset.create_dict_iterator()]


@pytest.fixture(params=[sorted_source, sorted_generator])
def make(request):
    return request.param


class Files(ds.Source):
    """Six samples, of which the fifth is damaged."""

    def __init__(self):
        super().__init__(6, classes=["a", "b"], labels=[0, 0, 0, 1, 1, 1])

    def read(self, index):
        if index == 4:
            raise FormatError("it is cut short")
        return b"\x07\x00", index // 3

    def name(self, index):
        return f"{index}.png"


def test_random_access_and_slices():
    data = sorted_source([5, 6, 7, 8])
    assert (data[1], data[-1], data[1:][1]) == ((1, 6), (3, 8), (2, 7))
    assert data.subset(data.labels % 2 == 0).labels.tolist() == [6, 8]
    with pytest.raises(IndexError, match="no sample 4"):
        data[4]


def test_a_source_of_your_own():
    files = Files()
    assert files[0][0].tolist() == [7, 0]
    assert files.batch(2).classes == ["a", "b"]
    with pytest.raises(FormatError, match=r"Files failed on 4\.png: it is cut short"):
        list(files)
    assert [part.labels.tolist() for part in files.split([4, 2])] == [[0, 0, 1, 1], [0, 1]]


def test_a_function_that_writes_into_its_input_cannot_change_the_data():
    pictures = np.ones((2, 3))
    list(ds.NumpySlicesDataset(pictures).map(lambda x: np.multiply(x, 0, out=x)))
    assert pictures.all()


def test_a_generator_may_reuse_its_array():
    def reusing():
        row = np.zeros(1)
        for _ in range(3):
            row += 1
            yield row

    assert next(iter(ds.GeneratorDataset(reusing, "x").batch(3)))[0].tolist() == [[1], [2], [3]]


class Indexed:
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return index, 2 * index + 1


@pytest.mark.parametrize(
    "source", [[(0, 1), (1, 3)], [[0, 1], [1, 3]], [{"y": 1, "x": 0}, {"x": 1, "y": 3}], Indexed()]
)
def test_other_things_to_generate_from(source):
    data = ds.GeneratorDataset(source, ["x", "y"])
    assert list(data) == list(data) == [(0, 1), (1, 3)]
    assert len(data) == 2


def test_a_used_generator_object_is_an_error_and_not_an_empty_epoch():
    data = ds.GeneratorDataset((n for n in range(2)), "x")
    assert list(data) == [(0,), (1,)]
    with pytest.raises(MXNetError, match="without brackets"):
        list(data)


@pytest.mark.parametrize("shuffle", [False, True])
def test_shards_cover_each_sample_once_whatever_their_seeds(make, shuffle):
    seen = []
    for shard in range(3):
        ds.config.set_seed(shard)
        data = make([0] * 20, shuffle=shuffle, num_shards=3, shard_id=shard)
        seen += column(data)
        assert data.get_dataset_size() == [7, 7, 6][shard]
    assert sorted(seen) == list(range(20))
    assert (seen[:7] != list(range(0, 20, 3))) == shuffle


def test_split_is_stratified_seeded_and_the_same_in_every_epoch(make):
    data = make([0] * 50 + [1] * 30 + [2] * 10)
    train, check, test = data.split([0.8, 0.1, 0.1])
    assert np.bincount(column(train, "label")).tolist() == [40, 24, 8]
    assert np.bincount(column(test, "label")).tolist() == [5, 3, 1]
    assert sorted(column(train) + column(check) + column(test)) == list(range(90))
    assert column(test) == column(data.split([72, 9, 9], seed=0)[2])
    assert column(test) != column(data.split([72, 9, 9], seed=1)[2])


@given(st.lists(st.integers(0, 3), min_size=5, max_size=60), st.sampled_from([0.2, 0.5, 0.75]))
def test_each_class_is_within_one_sample_of_its_share(labels, share):
    first, second = sorted_source(labels).split([share, 1 - share])
    assert sorted(column(first) + column(second)) == list(range(len(labels)))
    due = np.bincount(labels, minlength=4) * len(first) / len(labels)
    assert np.abs(np.bincount(first.labels, minlength=4) - due).max() <= 1


def test_parts_of_a_shuffling_source_shuffle_but_never_mix():
    train, test = sorted_source([0, 1] * 20, shuffle=True).split([0.5, 0.5], stratify="x")
    first, second = column(train), column(train)
    assert first != second
    assert set(first) == set(second) == set(range(40)) - set(column(test))


def test_mapping_one_part_leaves_the_other_alone():
    train, test = sorted_source([0] * 4).split([2, 2], stratify=False)
    assert min(column(train.map(lambda x: x + 100))) >= 100
    assert max(column(test) + column(train)) == 3


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: sorted_source([0] * 9).split([0.5, 0.4]), "add up to 0.9"),
        (lambda: sorted_source([0] * 9).split(0.8), r"such as \[0.8, 0.2\]"),
        (lambda: sorted_source([0] * 2).split([0.9, 0.1]), "leaves a part empty"),
        (lambda: sorted_source([0] * 9).shuffle().split([5, 4]), "Split first"),
        (lambda: sorted_source([0] * 9).repeat(2).split([9, 9]), "Split first"),
        (lambda: sorted_source([0], num_shards=2), "both"),
        (lambda: sorted_generator([0], num_shards=2, shard_id=2), "0 to 1, not 2"),
        (lambda: ds.NumpySlicesDataset({"x": [1, 2], "y": [1]}), "'x': 2, 'y': 1"),
        (lambda: ds.NumpySlicesDataset([[1], [2]], ["x", "y"]), "Give a tuple"),
        (lambda: ds.NumpySlicesDataset(3), "a row for each sample"),
        (lambda: ds.GeneratorDataset(3, "x"), "generator function"),
        (lambda: list(ds.GeneratorDataset([(1, 2)], "x")), "sample 0: it yielded 2"),
    ],
)
def test_mistakes_say_the_fix(mistake, message):
    with pytest.raises(MXNetError, match=message):
        mistake()


def test_a_dict_gives_columns_by_name_and_labels_may_be_ragged():
    data = ds.NumpySlicesDataset({"label": [[1], [2, 3]], "x": [7, 8]}, ["x", "label"])
    assert [value.tolist() for value in data[1]] == [8, [2, 3]]


def test_a_dataset_of_unknown_length_is_true():
    assert ds.GeneratorDataset(lambda: [1], "x")
    assert not ds.NumpySlicesDataset([1]).take(0)
