import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import explore, nd, samples, transforms, viz
from ndkit.errors import MXNetError
from ndkit.formats import picture

IMAGES = np.random.default_rng(0).integers(0, 256, (40, 8, 6, 3), np.uint8)
LABELS = np.arange(40) % 4
SOURCE = ds.NumpySlicesDataset({"image": IMAGES, "label": LABELS})
ROUNDABOUT = {
    "source": SOURCE,
    "pair": (IMAGES, LABELS),
    "NDArrays": (nd.array(IMAGES, dtype="uint8"), nd.array(LABELS)),
    "batched pipeline": SOURCE.map(transforms.ToTensor()).batch(16),
    "list of pairs": list(zip(IMAGES, LABELS, strict=True)),
    "undecoded": SOURCE.map(picture.encode),
}


def pictures_from_code(browser, monkeypatch):
    shown = []
    monkeypatch.setattr(viz, "grid", lambda pictures, *_, **__: shown.extend(pictures))
    exec(browser.code(), {})
    return shown


def test_paging_and_filtering():
    browser = explore.DatasetBrowser(samples.folder())
    browser.set(page=99)
    assert (browser.state["page"], browser.positions[-1]) == (3, 71)
    browser.set(class_name="galaxies")
    assert (browser.state["page"], browser.gallery.labels) == (0, ["galaxies"] * 8)
    browser.set(part="test", picked=1)
    assert "01.jpg: shape" in browser.details.html
    state = browser.state
    browser.reset()
    assert "“cat” would be right for ≈27.8%" in browser.details.html
    browser.set(**state)
    assert browser.state == state


def test_problem_files():
    browser = explore.DatasetBrowser()
    browser.preset("Problem files")
    assert browser.gallery.labels == ["00.jpg", "cut short.jpg", "IMG_0002.jpg", "test: copy.jpg"]
    assert "same pixels as test" in browser.details.html
    browser.set(picked=2)
    assert "&lt;html&gt;" in browser.details.html
    browser.set(class_name="coffee")
    assert "No problems" in browser.details.html


def test_every_preset_draws_and_its_code_shows_the_same(monkeypatch):
    browser = explore.DatasetBrowser()
    for name in browser.presets:
        browser.preset(name)
        assert browser.error is None
        shown = pictures_from_code(browser, monkeypatch)
        assert shown[0].mean() == pytest.approx(browser.gallery.pictures[0].mean(), abs=1)
        if browser.state["fit"] != "as is":
            assert np.array_equal(shown[0], browser.gallery.pictures[0])


@pytest.mark.parametrize("data", ROUNDABOUT.values(), ids=ROUNDABOUT)
def test_any_dataset(data, monkeypatch):
    browser = explore.DatasetBrowser(data)
    browser.set(class_name="3", picked=0)
    assert browser.error is None
    assert np.array_equal(browser.gallery.pictures, IMAGES[3::4])
    assert len(pictures_from_code(browser, monkeypatch)) == 10
    assert browser.still().shape[2] == 3


def test_an_endless_pipeline_is_cut_short_and_says_so():
    assert "first 1,000" in explore.DatasetBrowser(SOURCE.repeat()).details.html


def test_several_labels_have_no_classes():
    browser = explore.DatasetBrowser((IMAGES, np.ones((40, 2))))
    browser.preset("Smallest class")
    assert (browser.error, browser.gallery.labels[1]) == (None, "#1")


def test_class_names_stay_text():
    data = ds.NumpySlicesDataset({"image": IMAGES, "label": 0 * LABELS}, classes=['<b>"猫'])
    browser = explore.DatasetBrowser(data)
    browser.set(class_name='<b>"猫')
    assert len(browser.positions) == 18
    assert "<b>" not in browser.balance.html + browser.gallery.html + browser.details.html


def test_mistakes():
    browser = explore.DatasetBrowser(SOURCE)
    browser.set(class_name="unicorn")
    assert "no class 'unicorn'" in str(browser.error)
    browser.set(page=1)
    assert (browser.error, browser.positions[0]) == (None, 18)
    for wrong in (3, [], "no such folder"):
        with pytest.raises(MXNetError):
            explore.DatasetBrowser(wrong)


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """The sample folder, by a relative path."""
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(samples.folder(), "photos"))


def test_a_bad_file_in_another_split_is_shown_by_its_true_path_until_mended(photos):
    bad = photos / "test/cat/01.jpg"
    good = bad.read_bytes()
    browser = explore.DatasetBrowser("photos")
    browser.preset("Problem files")
    assert "No problems" in browser.details.html
    assert "Click one" not in browser.presets["Problem files"].note
    bad.write_bytes(good[:900])
    browser.preset("Problem files")
    assert (browser.state["part"], browser.gallery.labels) == ("train", ["test: 01.jpg"])
    assert Path(re.search(r">([^<>]+) is damaged", browser.details.html)[1]) == bad
    bad.write_bytes(good)
    browser.preset("Problem files")
    assert (browser.error, browser.places) == (None, [])


def test_files_that_come_go_or_change_are_noticed(photos):
    browser = explore.DatasetBrowser(photos)
    (photos / "train/astronaut/00.jpg").write_bytes(picture.encode(np.zeros((9, 9), np.uint8)))
    browser.set(fit="pad")
    assert browser.gallery.pictures[0].max() == 0
    (photos / "train/cat/00.jpg").unlink()
    (photos / "test").rename(photos / "val")
    browser.set(fit="crop")
    assert (browser.error, browser.part.options) == (None, ("train", "val"))
    assert "71 of 71" in browser.details.html


def test_a_preset_keeps_the_split_and_is_true_of_it():
    browser = explore.DatasetBrowser(samples.folder())
    browser.preset("Smallest class")
    assert browser.state["class_name"] == "galaxies"
    browser.set(part="test")
    for name in browser.presets:
        browser.preset(name)
        assert browser.state["part"] == "test"
    assert "No class is smaller" in browser.presets["Smallest class"].note
    assert "square already" in explore.DatasetBrowser((IMAGES[:, :6], LABELS)).presets["Pad"].note


def test_the_code_shows_the_problems_of_every_split(monkeypatch):
    browser = explore.DatasetBrowser()
    browser.preset("Problem files")
    first, twin = pictures_from_code(browser, monkeypatch)
    assert np.array_equal(first, twin)
