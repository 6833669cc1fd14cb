import numpy as np
import pytest

import ndkit as mx
import ndkit.dataset as ds
from ndkit import rng


def noise(x):
    return x + rng.current().random()


def pipeline(workers=None):
    source = ds.NumpySlicesDataset(np.arange(20), "x", shuffle=True, num_parallel_workers=workers)
    return source.shuffle().map(noise, num_parallel_workers=workers).batch(6, False, workers)


def epoch(dataset, **options):
    return np.hstack([x for (x,) in dataset.create_tuple_iterator(**options)]).tolist()


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_workers_and_prefetch_change_nothing(workers):
    assert epoch(pipeline(workers).repeat(2).prefetch(workers)) == epoch(pipeline().repeat(2))


def test_each_iteration_is_a_new_epoch_that_can_be_replayed():
    data = pipeline()
    first, pinned, second = epoch(data), epoch(data, epoch=1), epoch(data)
    assert pinned == second
    assert np.floor(first).tolist() != np.floor(second).tolist()
    assert len({round(x % 1, 9) for x in first + second}) == 40


def test_each_pass_of_repeat_is_a_new_epoch():
    data = pipeline()
    epochs = [epoch(data) for _ in range(4)]
    twice = data.repeat(2)
    assert epoch(twice) == epochs[0] + epochs[1]
    assert epoch(twice) == epochs[2] + epochs[3]
    endless = data.repeat().take(8)
    assert epoch(endless) == epochs[0] + epochs[1]
    assert not set(epoch(endless)) & {x for one in epochs for x in one}


def test_setting_the_seed_starts_again():
    data = pipeline()
    ds.config.set_seed(5)
    first = epoch(data)
    rng.seed(5)
    rng.current().random(3)
    assert epoch(data) == first
    ds.config.set_seed(6)
    assert ds.config.get_seed() == 6
    assert epoch(data) != first


def test_counting_is_not_an_epoch():
    data = pipeline().filter(lambda x: True)
    assert data.get_dataset_size() == 4
    assert epoch(data) == epoch(data, epoch=0)


def test_stages_branches_and_shards_draw_different_numbers():
    def draws(column="x", **options):
        zeros = ds.NumpySlicesDataset(np.zeros(8), column, **options)
        return zeros.map(noise)

    assert not set(epoch(draws())) & set(epoch(draws().map(lambda x: noise(0))))
    assert all(x != y for x, y in draws().zip(draws("y")))
    shards = [epoch(draws(num_shards=2, shard_id=k)) for k in range(2)]
    assert not set(shards[0]) & set(shards[1])


def test_a_generator_draws_by_seed_and_epoch():
    data = ds.GeneratorDataset(lambda: (noise(0) for _ in range(3)), "x").prefetch()
    first = epoch(data)
    assert epoch(data, epoch=0) == first
    assert len(set(first + epoch(data))) == 6


def test_a_dataset_read_inside_a_generator_moves_on_each_epoch():
    outer = ds.GeneratorDataset(pipeline(), "x")
    assert epoch(outer) != epoch(outer)


def test_an_iterator_can_have_a_seed_of_its_own():
    own = epoch(pipeline(), seed=9)
    assert ds.config.get_seed() == 0
    ds.config.set_seed(9)
    assert epoch(pipeline()) == own


def numbers(**options):
    return ds.NumpySlicesDataset(np.arange(20), **options)


SOURCE = numbers()
REBUILT = {
    "the last stage": lambda: SOURCE.shuffle().batch(20),
    "the source too": lambda: numbers().shuffle().batch(20),
    "a shuffled source": lambda: numbers(shuffle=True).batch(20),
    "a part": lambda: numbers().split([0.5, 0.5])[0].shuffle().batch(20),
    "a generator": lambda: ds.GeneratorDataset(range(20), "x").shuffle().batch(20),
    "a random map": lambda: numbers().map(lambda x: rng.current().random()).batch(20),
    "an iterator": lambda: (b.data for b in mx.io.NDArrayIter(np.arange(20), None, 20, True)),
    "a loader": lambda: zip(mx.gluon.data.DataLoader(range(20), 20, shuffle=True), strict=True),
}


@pytest.mark.parametrize("build", REBUILT.values(), ids=REBUILT)
def test_a_pipeline_rebuilt_in_the_loop_gets_a_new_epoch_and_the_seed_repeats_them(build):
    def three_epochs():
        mx.random.seed(4)
        return [tuple(np.asarray(batch).tolist()) for _ in range(3) for (batch,) in build()]

    assert len(set(three_epochs())) == 3
    assert three_epochs() == three_epochs()


def test_pipelines_that_are_built_together_stay_in_step():
    for _ in range(2):
        pictures, masks = numbers(shuffle=True), numbers(shuffle=True)
        for _ in range(2):
            assert all(a == b for a, b in zip(pictures, masks, strict=True))


@pytest.mark.parametrize("workers", [0, 2])
def test_seeding_inside_a_pipeline_aligns_two_crops_and_leaves_the_global_stream(workers):
    crop, picture = mx.transforms.RandomCrop(3), np.arange(100, dtype="uint8").reshape(10, 10)

    def twice(x):
        seed, crops = int(rng.current().integers(2**31)), []
        for _ in range(2):
            mx.random.seed(seed)
            crops.append(mx.transforms.Compose([crop, np.copy])(picture)[0, 0])
        return np.array(crops)

    loader = mx.gluon.data.DataLoader(
        mx.gluon.data.SimpleDataset(range(20)).transform(twice), 20, num_workers=workers
    )
    (mapped,) = next(iter(numbers().map(twice, num_parallel_workers=workers).batch(20)))
    for corners in (mapped, next(iter(loader)).asnumpy()):
        assert corners[:, 0].tolist() == corners[:, 1].tolist()
        assert len(set(corners[:, 0])) > 5
    assert ds.config.get_seed() == 0
