import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ndkit as mx
from ndkit import transforms as T
from ndkit.errors import FormatError
from ndkit.io import ImageRecordIter
from ndkit.io.script import level_arguments

SHAPE = (3, 24, 32)


def idx(rec):
    return Path(rec).with_suffix(".idx")


def pixels(iterator):
    batches = [batch.data[0].asnumpy() for batch in iterator]
    iterator.reset()
    return np.concatenate(batches)


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "ndkit-worker"]


@pytest.mark.parametrize("dtype", ["float16", np.float32, "float64"])
def test_a_batch_is_cropped_normalised_rgb(write_rec, photos, dtype):
    mean, std = np.array([120, 110, 100]), np.array([50, 60, 70])
    statistics = {f"mean_{c}": m for c, m in zip("rgb", mean, strict=True)}
    statistics |= {f"std_{c}": s for c, s in zip("rgb", std, strict=True)}
    batches = ImageRecordIter(write_rec(photos), SHAPE, 4, scale=2, dtype=dtype, **statistics)
    batch = batches.next()
    expected = (T.CenterCrop((24, 32))(photos[2]) - mean) * 2 / std
    assert np.array_equal(batch.data[0].asnumpy()[2], expected.transpose(2, 0, 1).astype(dtype))
    assert batch.data[0].dtype == batches.provide_data[0].dtype == np.dtype(dtype).type
    assert batch.index.tolist() == [100, 101, 102, 103]
    assert batches.provide_data == [("data", (4, *SHAPE))]
    assert batches.provide_label == [("softmax_label", (4,))]


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_uint8_and_channel_counts(write_rec, channels):
    red = np.full((3, 5, 3), (255, 0, 0), np.uint8)
    batch = ImageRecordIter(write_rec([red]), (channels, 1, 2), 1, dtype="uint8").next()
    expected = {1: [76], 3: [255, 0, 0], 4: [255, 0, 0, 255]}[channels]
    assert batch.data[0].asnumpy()[0, :, 0, 1].tolist() == expected


@pytest.mark.parametrize("round_batch", [True, False])
def test_every_epoch_is_whole(rec, epoch, round_batch):
    batches = ImageRecordIter(rec, SHAPE, 4, round_batch=round_batch)
    assert epoch(batches) == epoch(batches) == [("0123", 0), ("4567", 0), ("8901", 2)]
    batches.next()
    batches.reset()
    assert epoch(batches)[0] == ("0123", 0)


@pytest.mark.parametrize("shuffle", [True, False])
def test_evaluating_counts_every_record_every_time(rec, shuffle):
    batches = ImageRecordIter(rec, SHAPE, 4, shuffle=shuffle)
    scores = [mx.training.evaluate(lambda x: x.flatten()[:, :10], batches) for _ in range(3)]
    assert [score.samples for score in scores] == [10, 10, 10]


def test_a_batch_far_larger_than_the_data(rec, epoch):
    batches = ImageRecordIter(rec, SHAPE, 23)
    assert epoch(batches) == epoch(batches) == [("0123456789" * 2 + "012", 13)]


def test_each_shuffled_epoch_is_whole_and_new(rec, epoch):
    batches = ImageRecordIter(rec, SHAPE, 4, shuffle=True)
    first, second = ("".join(labels for labels, _ in epoch(batches))[:10] for _ in range(2))
    assert sorted(first) == sorted(second) == list("0123456789")
    assert first != second


@pytest.mark.filterwarnings("ignore:Part")
@given(st.integers(1, 12), st.integers(1, 12), st.booleans(), st.booleans())
def test_parts_cover_every_record_once(rec, epoch, parts, batch_size, indexed, shuffle):
    options = {"num_parts": parts, "shuffle": shuffle, "path_imgidx": indexed and idx(rec)}
    seen = ""
    for part in range(parts):
        for labels, pad in epoch(
            ImageRecordIter(rec, SHAPE, batch_size, part_index=part, **options)
        ):
            seen += labels[: batch_size - pad]
    assert sorted(seen) == list("0123456789")


def test_an_empty_part_warns(rec):
    with pytest.warns(UserWarning, match="fewer parts"):
        assert not list(
            ImageRecordIter(rec, SHAPE, 1, path_imgidx=idx(rec), num_parts=6, part_index=5)
        )


def test_results_follow_seed_and_epoch_but_not_threads(rec):
    def two_epochs(size=5, global_seed=0, **options):
        mx.random.seed(global_seed)
        batches = ImageRecordIter(rec, SHAPE, size, shuffle=True, **level_arguments(3), **options)
        return np.stack([pixels(batches), pixels(batches)])

    first = two_epochs(preprocess_threads=0)
    assert np.array_equal(first, two_epochs(size=2, preprocess_threads=3))
    assert not np.array_equal(first[0], first[1])
    assert not np.array_equal(first, two_epochs(seed_aug=1))
    assert not np.array_equal(first, two_epochs(global_seed=7))
    assert np.array_equal(first, two_epochs(global_seed=7, seed=0))


@pytest.mark.parametrize("level", range(4))
def test_levels_are_those_of_the_transforms(rec, level):
    batches = ImageRecordIter(rec, SHAPE, 1, fill_value=127, **level_arguments(level))
    ours, theirs = batches.transform.transforms, T.augmentation_level(level, SHAPE[1:]).transforms
    if level == 3:
        spelt_out = theirs[0].settings | {"scale": (1, 1), "aspect": (0.75, 1.25)}
        assert ours[0].warp.settings == spelt_out
        ours, theirs = (ours[0].crop, *ours[1:]), theirs[1:]
    assert ours == theirs


@pytest.mark.parametrize("scale", [0.3, 1.2])
def test_the_joint_warp_and_crop_equals_one_after_the_other(rec, photos, scale):
    options = {"min_random_scale": scale, "max_random_scale": scale, **level_arguments(3)}
    joint = ImageRecordIter(rec, SHAPE, 1, **options).transform.transforms[0]
    with mx.rng.keyed(1):
        quick = joint(photos[0])
    with mx.rng.keyed(1):
        slow = joint.crop(joint.warp(photos[0]))
    assert np.abs(quick.astype(int) - slow).mean() < 0.05


def test_several_labels_and_labels_from_a_list(write_rec, photos, tmp_path):
    rec = write_rec(photos[:2], labels=[[1, 2], [3, 4.5]])
    batch = ImageRecordIter(rec, SHAPE, 2, label_width=2).next()
    assert batch.label[0].asnumpy().tolist() == [[1, 2], [3, 4.5]]
    with pytest.raises(mx.MXNetError, match="label_width=2"):
        ImageRecordIter(rec, SHAPE, 2).next()
    (tmp_path / "new.lst").write_text("101\t8\tb.png\n100\t9\ta.png\n")
    batch = ImageRecordIter(rec, SHAPE, 2, path_imglist=tmp_path / "new.lst").next()
    assert batch.label[0].asnumpy().tolist() == [9, 8]


def test_a_broken_record_is_named_and_the_epoch_can_go_on(write_rec, photos):
    batches = ImageRecordIter(write_rec([photos[0], b"not a picture", photos[1]]), SHAPE, 1)
    batches.next()
    with pytest.raises(FormatError, match="record 1 of"):
        batches.next()
    assert [batch.index.item() for batch in batches] == [102]


def test_memory_is_not_used_again_while_a_view_of_it_is_kept(rec):
    batches = ImageRecordIter(rec, SHAPE, 1, preprocess_threads=0)
    views = [batch.data[0].array[0, 1:] for batch in batches]
    expected = pixels(ImageRecordIter(rec, SHAPE, 10))
    assert np.array_equal(views, expected[:, 1:])


def test_dropping_a_half_used_iterator_ends_its_threads(rec):
    before = set(workers())
    batches = ImageRecordIter(rec, SHAPE, 1)
    assert batches.iter_next()
    assert batches.getdata().shape == (1, *SHAPE)
    del batches
    assert set(workers()) <= before


def test_ctx_places_the_batch(rec, ctx):
    batch = ImageRecordIter(rec, SHAPE, 10, ctx=ctx).next()
    assert batch.data[0].context == batch.label[0].context == ctx
    assert np.array_equal(batch.data[0].asnumpy(), pixels(ImageRecordIter(rec, SHAPE, 10)))
    assert ImageRecordIter(rec, SHAPE, 1, ctx="gpu").next().data[0].context == mx.cpu()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rand_mirorr": True}, "Did you mean 'rand_mirror'"),
        ({"size": 3}, "Did you mean 'resize'"),
        ({"batchsize": 3, "batch_size": None}, "Did you mean 'batch_size'"),
        ({"mean_img": "mean.bin"}, "Use mean_r"),
        ({"data_shape": (224, 224, 3)}, "channels, height, width"),
        ({"batch_size": 0}, "at least 1"),
        ({"batch_size": 10**7}, "limit"),
        ({"num_parts": 2, "part_index": 2}, "part_index must be from 0 to 1"),
        ({"min_random_scale": 2}, "min_random_scale"),
        ({"rand_crop": "False"}, "without quotes"),
        ({"std_g": 0}, "std_g"),
        ({"dtype": "int8"}, "dtype must be"),
        ({"dtype": "uint8", "mean_r": 1}, "Leave out"),
        ({"path_imgrec": "missing.rec"}, "no file"),
    ],
)
def test_mistakes_name_their_fix(rec, options, message):
    with pytest.raises(mx.MXNetError, match=message):
        ImageRecordIter(**{"path_imgrec": rec, "data_shape": SHAPE, "batch_size": 2, **options})


@pytest.mark.parametrize("others", [{"std_r": 0.229}, {}, {"std_r": 0.229, "scale": 1 / 255}])
def test_statistics_of_the_wrong_range_are_refused(rec, others):
    with pytest.raises(mx.MXNetError, match="Multiply both by 255"):
        ImageRecordIter(rec, SHAPE, 2, mean_r=0.485, **others)
