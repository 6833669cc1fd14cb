import pytest
from click.testing import CliRunner

import ndkit.dataset as ds
from ndkit import samples
from ndkit.cli import main


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert not isinstance(result.exception, Exception)
    return result


def test_pack_shows_progress_the_mapping_and_the_files(tmp_path):
    result = run("pack", samples.folder() / "test", tmp_path / "x.h5", "--size", "12X20")
    for words in ("20/20", "1  cat", "12 high and 20 wide", "Packed 20 pictures", "x.h5"):
        assert words in result.output
    assert ds.load(tmp_path / "x.h5")[0][0].shape == (12, 20, 3)


def test_im2recs_options(tmp_path):
    flags = "--resize 16 --quality 80 --train-ratio 0.5 --test-ratio 0.25 --usage test".split()
    order = "rocket, galaxies,coffee,cat,astronaut"
    assert (
        run("pack", samples.folder(), tmp_path / "x.rec", *flags, "--classes", order).exit_code == 0
    )
    parts = [ds.load(tmp_path / f"x_{name}.rec") for name in ("train", "val", "test")]
    assert [len(part) for part in parts] == [10, 5, 5]
    assert (min(parts[0][0][0].shape[:2]), parts[0].classes[0]) == (16, "rocket")


def test_a_bad_picture_stops_packing_unless_skipped(tmp_path):
    command = ["pack", samples.folder(messy=True) / "train", tmp_path / "x.rec"]
    stopped = run(*command)
    assert (stopped.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "cut short.jpg" in stopped.output and "--skip-unreadable" in stopped.output
    skipped = run(*command, "--skip-unreadable")
    assert skipped.exit_code == 0
    assert "cut short.jpg" in skipped.output and "<html>" in skipped.output


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--size", "big"], "64x48"),
        (["--size", "0x4"], "height"),
        (["--channels", "2"], "1 (grey)"),
    ],
)
def test_mistakes(tmp_path, flags, message):
    result = run("pack", samples.folder() / "test", tmp_path / "x.npz", *flags)
    assert result.exit_code != 0
    assert message in result.output


def test_inspect():
    result = run("inspect", samples.folder(messy=True))
    assert result.exit_code == 0
    assert "Unreadable: 2" in result.output and "Duplicates across splits: 1" in result.output
    assert run("inspect", samples.folder(messy=True), "--strict").exit_code == 1
    assert run("inspect", samples.folder(), "--strict").exit_code == 0
