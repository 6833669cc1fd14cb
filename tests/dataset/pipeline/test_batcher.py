"""MXNet's iterators and Gluon's loader are the pipeline under other names."""

import numpy as np
import pytest

import ndkit as mx
import ndkit.dataset as ds
from ndkit import transforms as T
from ndkit.gluon.data import DataLoader, vision

AUGMENT = T.Compose([T.RandomCrop(16, enlarge=True), T.RandomHorizontalFlip()])


@pytest.fixture(scope="module")
def rec(tmp_path_factory):
    path = tmp_path_factory.mktemp("rec") / "pictures.rec"
    ds.pack(mx.samples.folder() / "test", path, pass_through=True, progress=False)
    return path


def two_epochs(batches):
    mx.random.seed(3)
    found = []
    for _ in range(2):
        for batch in batches:
            if isinstance(batch, mx.io.DataBatch):
                batch = batch.data[0].transpose((0, 2, 3, 1)), batch.label[0]
            found.append([np.asarray(column).tolist() for column in batch])
        getattr(batches, "reset", lambda: None)()
    return found


def test_every_spelling_gives_the_pipelines_order_and_draws(rec):
    wanted = two_epochs(ds.load(rec, shuffle=True).map(AUGMENT).batch(5))
    assert wanted[0] != wanted[4]
    options = {"path_imgrec": rec, "data_shape": (3, 16, 16), "batch_size": 5, "shuffle": True}
    assert two_epochs(mx.io.ImageRecordIter(rand_crop=1, rand_mirror=1, **options)) == wanted
    assert two_epochs(mx.image.ImageIter(aug_list=AUGMENT, **options)) == wanted

    labels = ds.load(rec).labels
    arrays = mx.io.NDArrayIter(np.zeros((20, 1, 1, 1)), labels, 5, shuffle=True)
    assert [batch[1] for batch in two_epochs(arrays)] == [batch[1] for batch in wanted]


def test_watching_sees_each_step_on_every_thread(rec):
    with ds.watch() as steps:
        list(mx.io.ImageRecordIter(rec, (3, 16, 16), 5, preprocess_threads=2))
    names = [step.name for step in steps]
    assert {name: names.count(name) for name in names} == dict.fromkeys(
        ["read", "decode", "CenterCrop", "batch"], 20
    )
    list(ds.load(rec))
    assert len(steps) == 80


def test_a_loaders_error_names_the_sample():
    data = vision.ImageFolderDataset(mx.samples.folder() / "test").transform(
        lambda x, y: 1 / (y - 1)
    )
    with pytest.raises(mx.MXNetError, match="sample 4: ZeroDivisionError"):
        list(DataLoader(data, 3))
