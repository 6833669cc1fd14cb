"""`map` refuses `input_columns` that separate a mask or boxes from their picture."""

import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import MXNetError
from ndkit import transforms as T
from ndkit.formats import picture

FLIP = T.RandomHorizontalFlip(1)


@pytest.fixture
def data():
    mask = np.array([[0, 7], [0, 0]], np.uint8)
    return ds.NumpySlicesDataset({"image": [mask * 9], "mask": [mask], "boxes": [[[1, 0, 2, 1]]]})


@pytest.mark.parametrize(
    ("step", "column"),
    [
        ([T.Pad(1), T.Resize(8)], "mask"),
        (T.Compose([FLIP]), "mask"),
        (T.Resize(8, T.Inter.NEAREST), "boxes"),
    ],
)
def test_a_mask_or_boxes_taken_for_a_picture(data, step, column):
    with pytest.raises(MXNetError, match=rf"input_columns=\['image', '{column}'\]"):
        data.map(step, input_columns=column)


def test_boxes_left_behind_by_their_mask(data):
    with pytest.raises(MXNetError, match=r"input_columns=\['image', 'mask', 'boxes'\]"):
        data.map(FLIP, input_columns=["image", "mask"])
    assert (
        len(data.map(FLIP, input_columns=["image", "mask"], columns_order=["image", "mask"])) == 1
    )


@pytest.mark.parametrize(
    ("step", "columns"),
    [
        (FLIP, ["image", "mask", "boxes"]),
        (FLIP, "image"),
        (T.RandomBrightness(0.2), ["image", "mask"]),
        (T.Resize(8, T.Inter.NEAREST), "mask"),
        (T.Compose([T.Pad(1), T.CenterCrop(3)]), "mask"),
        (lambda mask: mask.astype("int64"), "mask"),
    ],
)
def test_no_refusal_when_nothing_is_separated_by_accident(data, step, columns):
    _, mask, _ = next(iter(data.map(step, input_columns=columns)))
    assert np.unique(mask).tolist() == [0, 7]


GRID = np.arange(120, dtype=np.uint8).reshape(10, 12)
COLOUR = np.dstack([GRID] * 3)
FILE = np.frombuffer(picture.encode(COLOUR), np.uint8)


@pytest.mark.parametrize(
    ("image", "label", "steps"),
    [
        (COLOUR, GRID, FLIP),
        (GRID, GRID[:, :, None], [T.RandomBrightness(0.2), T.Resize(5)]),
        (COLOUR, GRID > 9, T.Compose([FLIP, T.ToTensor()])),
        (FILE, GRID, [T.Decode(), FLIP]),
        (FILE, GRID, T.Compose([T.Decode(), FLIP])),
    ],
)
def test_a_mask_under_another_name_is_known_by_its_size(image, label, steps):
    data = ds.NumpySlicesDataset({"image": [image], "label": [label]})
    with pytest.raises(MXNetError, match=r"input_columns=\['image', 'label'\]"):
        list(data.map(steps))
    for options in ({"input_columns": "image"}, {"columns_order": "image"}):
        assert len(list(data.map(steps, **options))) == 1
    ((_, moved),) = data.map(steps, input_columns=["image", "label"])
    assert not np.array_equal(moved, label)


@pytest.mark.parametrize(
    ("label", "step"),
    [(GRID, T.ToTensor()), (GRID[:9], FLIP), (GRID[:, :2], FLIP), (COLOUR, FLIP), (3, FLIP)],
)
def test_other_columns_stay_as_they_are(label, step):
    ((_, kept),) = ds.NumpySlicesDataset({"image": [COLOUR], "label": [label]}).map(step)
    np.testing.assert_array_equal(kept, label)


def test_a_grid_of_another_size_stays_beside_a_file():
    data = ds.NumpySlicesDataset({"image": [FILE], "label": [GRID[:9]]})
    ((_, kept),) = data.map(T.Compose([T.Decode(), FLIP]))
    np.testing.assert_array_equal(kept, GRID[:9])
