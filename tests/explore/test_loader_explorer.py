import os
import re

import numpy as np
import pytest

import ndkit.dataset as ds
from ndkit import MXNetError, recordio, samples
from ndkit import transforms as T
from ndkit.explore import LoaderExplorer
from ndkit.explore.parts import Gallery
from ndkit.formats import picture


@pytest.fixture(scope="module")
def shared():
    return LoaderExplorer()


@pytest.fixture
def explorer(shared):
    shared.reset()
    return shared


@pytest.fixture
def tiny_rec(tmp_path):
    """Three small records with two labels each, and no .idx."""
    path = tmp_path / ("it's &lt;mine.rec" if os.name == "nt" else "it's <mine>.rec")
    with recordio.MXRecordIO(path, "w") as file:
        for i in range(3):
            pixels = np.full((16, 20, 3), 50 * i, np.uint8)
            file.write(recordio.pack(recordio.IRHeader(0, [i, 0.5], i, 0), picture.encode(pixels)))
    return path


def assert_code_reproduces(explorer):
    exec(explorer.code(), names := {})
    assert np.array_equal(names["copied"].data[0].asnumpy(), explorer.batch.data[0].asnumpy())
    assert np.array_equal(names["copied"].index, explorer.batch.index)


def test_presets_show_what_their_notes_say(explorer):
    explorer.preset("No shuffle")
    assert len(set(explorer.batch.label[0].asnumpy())) == 1
    explorer.preset("Last batch")
    assert explorer.batch.pad == 6
    assert explorer.batch.index.tolist() == [*range(65, 72), *range(6)]
    explorer.preset("Four workers")
    assert [len(part) for part in explorer.parts] == [18] * 4
    assert set(explorer.batch.index) <= set(explorer.parts[1])
    explorer.preset("No .idx")
    assert len({len(part) for part in explorer.parts}) > 1
    assert np.concatenate(explorer.parts).tolist() == [*range(72)]
    explorer.preset("Slow loader")
    stages = explorer.timings.stages
    assert list(stages) == ["read", "decode", "warp, crop", "colour", "mirror", "normalise"]
    assert min(*stages.values(), explorer.timings.loader) > 0


def test_code_reproduces_the_batch(explorer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer.set(level=3, parts=3, part=2, batch_size=5, batch=4)
    assert explorer.batch.pad == 1
    assert_code_reproduces(explorer)


def test_it_leaves_the_global_random_numbers_alone(explorer):
    state = T.rng().bit_generator.state
    explorer.set(level=2, batch_size=7)
    assert T.rng().bit_generator.state == state


def test_own_rec_and_extremes(tiny_rec):
    explorer = LoaderExplorer(tiny_rec)
    assert explorer.batch.data[0].shape == (16, 3, 14, 14)
    assert_code_reproduces(explorer)
    for end in ("max", "min"):
        sliders = {name: c for name, c in explorer.controls.items() if hasattr(c, end)}
        explorer.set(**{name: getattr(slider, end) for name, slider in sliders.items()})
        assert explorer.error is None
        assert (explorer.batch is None) == (end == "max")  # the last of eight parts is empty
        assert explorer.still().ndim == 3


def test_own_dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = samples.fashion_mnist(train=False)[:6]
    assert_code_reproduces(LoaderExplorer(data))
    with pytest.raises(MXNetError, match="no stages"):
        LoaderExplorer(ds.load(samples.folder() / "test").batch(2))


def test_the_code_prints_the_numbers_on_the_screen(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    data = samples.fashion_mnist(train=False)[:402]
    explorer = LoaderExplorer(data)
    explorer.set(parts=2, part=1, batch=2, batch_size=8)
    exec(explorer.code(), {})
    *printed, _pad = re.findall(r"\d+", capsys.readouterr().out)
    assert printed == [label.split()[0] for label in explorer.find(Gallery)[0].labels]
    assert set(map(int, printed)) <= set(explorer.parts[1])
    assert "part 1: 202–400" in explorer.html()


def test_presets_that_a_file_cannot_show_are_left_out(tiny_rec):
    assert list(LoaderExplorer(tiny_rec).presets) == ["Last batch", "Slow loader", "Slow step"]
    mixed = LoaderExplorer(samples.fashion_mnist(train=False)[:26])
    assert "No shuffle" not in mixed.presets
    mixed.preset("Last batch")
    assert mixed.batch.pad > 0


def test_bad_files_get_a_note_and_times_are_marked_as_rounded(capsys):
    explorer = LoaderExplorer(samples.folder(messy=True))
    assert "Left out 2 of 40 pictures" in explorer.html()
    assert "<output>≈" in explorer.html()
    assert capsys.readouterr() == ("", "")
