import subprocess
import sys

import numpy as np
import pytest
from skimage import data

import ndkit as mx
from ndkit import image
from ndkit import transforms as T
from ndkit.formats import picture

CAT = np.ascontiguousarray(data.chelsea()[::5, ::5])  # 60 high, 91 wide


def cat(library=mx, dtype="uint8"):
    return library.nd.array(CAT, dtype=dtype)


@pytest.fixture
def folder(tmp_path):
    """Five pictures, and pictures.lst, which labels them 0 to 4."""
    for i in range(5):
        (tmp_path / f"{i}.png").write_bytes(picture.encode(CAT[i:, 5 * i :]))
    (tmp_path / "pictures.lst").write_text("".join(f"{i}\t{i}\t{i}.png\n" for i in range(5)))
    return tmp_path


def listed(folder, library=mx, **options):
    options |= {"path_imglist": str(folder / "pictures.lst"), "path_root": str(folder)}
    return library.image.ImageIter(2, (3, 24, 32), **options)


def test_reading_gives_uint8_rgb(folder):
    path = folder / "0.png"
    assert image.imread(path).dtype == np.uint8
    assert np.array_equal(image.imread(path).asnumpy(), CAT)
    assert np.array_equal(image.imread(str(path), to_rgb=False).asnumpy(), CAT[:, :, ::-1])
    assert image.imread(path, 0).shape == (60, 91, 1)
    as_array = np.frombuffer(path.read_bytes(), np.uint8)
    for encoded in (path.read_bytes(), as_array, mx.nd.array(as_array, dtype="uint8")):
        assert np.array_equal(image.imdecode(encoded).asnumpy(), CAT)


def test_importing_the_readers_loads_neither_opencv_nor_the_pipeline():
    code = "import sys; from ndkit.image import imread, imdecode; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cv2", "ndkit.dataset"} & set(loaded)


def test_sizes_are_width_then_height():
    assert image.imresize(cat(), 30, 20).shape == (20, 30, 3)
    assert image.resize_short(cat(), 30).shape == (30, 45, 3)
    assert image.center_crop(cat(), (30, 20))[1] == (30, 20, 30, 20)
    result, (x, y, w, h) = image.random_crop(cat(), (30, 20))
    assert np.array_equal(result.asnumpy(), CAT[y : y + h, x : x + w])
    assert image.RandomSizedCropAug((30, 20), 0.5, (0.8, 1.2))(cat()).shape == (20, 30, 3)


def test_transforms_give_an_ndarray_for_an_ndarray():
    result = T.Compose([T.CenterCrop((20, 30)), T.ToTensor()])(cat().as_in_context(mx.cpu(1)))
    assert (result.shape, result.context) == ((3, 20, 30), mx.cpu(1))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_augmenters_keep_dtype_and_leave_their_input(dtype):
    source = cat(dtype=dtype)
    for augmenter in (
        image.BrightnessJitterAug(0.5),
        image.ColorJitterAug(0.5, 0.5, 0.5),
        image.HueJitterAug(0.5),
        image.RandomGrayAug(1),
        image.HorizontalFlipAug(1),
    ):
        result = augmenter(source)
        assert result.dtype == source.dtype
        assert not np.array_equal(result.asnumpy(), CAT)
    assert np.array_equal(image.color_normalize(source, 100, 2).asnumpy(), (CAT - 100.0) / 2)
    assert np.array_equal(source.asnumpy(), CAT)


def test_brightness_does_not_wrap():
    bright = mx.nd.full((2, 3, 3), 250, dtype="uint8")
    seen = [image.BrightnessJitterAug(0.2)(bright).asnumpy().min() for _ in range(30)]
    assert min(seen) >= 200 and max(seen) == 255


def test_image_iter_from_a_list_a_python_list_and_a_rec(folder):
    mx.dataset.pack(folder / "pictures.lst", folder / "packed.rec", pass_through=True)
    rows = [[i, f"{i}.png"] for i in range(5)]
    for batches in (
        listed(folder),
        image.ImageIter(2, (3, 24, 32), imglist=rows, path_root=folder),
        image.ImageIter(2, (3, 24, 32), path_imgrec=folder / "packed.rec"),
    ):
        found = [(b.label[0].asnumpy().tolist(), b.pad, b.data[0].asnumpy()) for b in batches]
        assert [row[:2] for row in found] == [([0, 1], 0), ([2, 3], 0), ([4, 0], 1)]
        assert np.array_equal(found[0][2][0], CAT[18:42, 29:61].transpose(2, 0, 1))


def test_image_iter_parts_drop_nothing(folder):
    parts = [listed(folder, num_parts=2, part_index=i, shuffle=True) for i in range(2)]
    assert sorted(i for part in parts for b in part for i in b.index[: 2 - b.pad]) == [*range(5)]


def test_image_iter_takes_transforms_and_functions(folder):
    batch = listed(folder, aug_list=[T.Resize((24, 32)), lambda x: 255 - x]).next()
    expected = 255 - T.Resize((24, 32))(CAT).transpose(2, 0, 1)
    assert np.array_equal(batch.data[0].asnumpy()[0], expected)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda folder: image.imread(folder / "missing.png"), "missing.png"),
        (lambda folder: image.imread(folder / "pictures.lst"), "not a readable"),
        (lambda folder: image.imdecode("0.png"), "imread"),
        (lambda folder: image.imresize(cat(), 3, 3, interp=7), "interp must be"),
        (lambda folder: image.center_crop(cat(), 20), r"\(width, height\)"),
        (lambda folder: image.fixed_crop(cat(), 100, 0, 5, 5), "does not lie inside"),
        (lambda folder: listed(folder, rand_miror=True), "Did you mean 'rand_mirror'"),
        (lambda folder: listed(folder, aug_list=[], resize=9), "takes the place of"),
        (lambda folder: listed(folder, aug_list=[]).next(), r"0\.png.*CenterCropAug\(\(32, 24"),
        (lambda folder: listed(folder, aug_list=T.ToTensor()).next(), "channels last"),
        (lambda folder: listed(folder, rand_crop="False"), "without quotes"),
        (lambda folder: image.ImageIter(1, (3, 8, 8), imglist=[[1, "a"], [1, 2, "b"]]), "as many"),
        (lambda folder: image.ImageIter(1, (3, 8, 8)), "needs path_imgrec"),
        (lambda folder: image.ImageIter(1, (3, 8, 8), imglist=["0.png"]), r"\[label, path\]"),
    ],
)
def test_mistakes_name_their_fix(folder, mistake, message):
    with pytest.raises(mx.MXNetError, match=message):
        mistake(folder)


def assert_same(ours, theirs, tolerance):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert np.abs(ours.asnumpy().astype(float) - theirs.asnumpy()).max() <= tolerance


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("kind", ["png", "jpg"])
def test_decoding_like_mxnet(mxnet, flag, kind):
    encoded = picture.encode(CAT, kind)
    assert_same(*(m.image.imdecode(encoded, flag, False) for m in (mx, mxnet)), tolerance=4)


@pytest.mark.parametrize(
    "call",
    [
        *(lambda im, x, i=i: im.imresize(x, 40, 70, interp=i) for i in range(5)),
        lambda im, x: im.resize_short(x, 33),
        lambda im, x: im.resize_short(x, 33, 9),
        lambda im, x: im.fixed_crop(x, 3, 5, 40, 20),
        lambda im, x: im.fixed_crop(x, 3, 5, 400, 20, (9, 8)),
        lambda im, x: im.CenterCropAug((100, 80))(x),
        lambda im, x: im.ForceResizeAug((20, 10))(x),
        lambda im, x: im.HorizontalFlipAug(1)(x),
    ],
)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_functions_like_mxnet(mxnet, call, dtype):
    assert_same(*(call(m.image, cat(m, dtype)) for m in (mx, mxnet)), tolerance=1)


@pytest.mark.parametrize("size", [(30, 21), (91, 60), (50, 80), (200, 50), (100, 80), (300, 70)])
def test_crop_boxes_like_mxnet(mxnet, size):
    assert image.center_crop(cat(), size)[1] == mxnet.image.center_crop(cat(mxnet), size)[1]


@pytest.mark.parametrize("name", ["Brightness", "Contrast", "Saturation", "Hue"])
def test_jitter_like_mxnet_given_the_same_draw(mxnet, monkeypatch, name):
    monkeypatch.setattr("random.uniform", T.rng().uniform)
    state = T.rng().bit_generator.state
    theirs = getattr(mxnet.image, f"{name}JitterAug")(0.9)(cat(mxnet, "float32"))
    T.rng().bit_generator.state = state
    assert_same(getattr(image, f"{name}JitterAug")(0.9)(cat(mx, "float32")), theirs, 1)


@pytest.mark.parametrize("handle", ["pad", "discard", "roll_over"])
def test_image_iter_like_mxnet(mxnet, folder, handle):
    options = {"resize": 40, "mean": True, "std": True, "last_batch_handle": handle}
    ours, theirs = (listed(folder, library, **options) for library in (mx, mxnet))
    assert (ours.provide_data, ours.provide_label) == (theirs.provide_data, theirs.provide_label)
    for _ in range(2):
        for mine, real in zip(ours, theirs, strict=True):
            assert_same(mine.data[0], real.data[0], tolerance=0.02)
            assert_same(mine.label[0], real.label[0], tolerance=0)
            assert mine.pad == (0 if handle == "roll_over" else real.pad)
        ours.reset()
        theirs.reset()


@pytest.mark.parametrize(("label", "dtype"), [(2**24 + 1, "float32"), (0.5, "int32")])
def test_a_label_is_never_changed_to_fit(folder, label, dtype):
    options = {"imglist": [[label, "0.png"]], "path_root": folder}
    with pytest.raises(mx.MXNetError, match="does not fit"):
        image.ImageIter(1, (3, 8, 8), dtype=dtype, **options)
    assert image.ImageIter(1, (3, 8, 8), dtype="float64", **options).next().label[0].item() == label
