import numpy as np
import pytest

import ndkit as mx
from ndkit import MXNetError, samples
from ndkit.explore import DeviceExplorer

KERNEL, PICTURE, RESULT = 27 * 4, 3 * 32 * 32 * 4, 30 * 30 * 4
ALL = 16 * (PICTURE + RESULT)


@pytest.mark.parametrize(
    ("preset", "count", "size"),
    [
        ("One by one", 33, KERNEL + ALL),
        ("One batch", 3, KERNEL + ALL),
        ("Resending", 48, 16 * KERNEL + ALL),
        ("Stay home", 0, 0),
    ],
)
def test_transfers_are_counted_and_the_code_makes_the_same(preset, count, size):
    explorer, names = DeviceExplorer(), {}
    explorer.preset(preset)
    assert (explorer.transfers.count, explorer.transfers.bytes) == (count, size)
    exec(explorer.code(), names)
    assert names["copied"][0].log == explorer.transfers.log
    np.testing.assert_array_equal(names["copied"][1].asnumpy(), explorer.pictures)


@pytest.mark.parametrize("preset", ["Mixing", "Two GPUs"])
def test_mixing_stops_with_the_real_error_until_it_is_mended(preset):
    explorer = DeviceExplorer()
    explorer.preset(preset)
    stopped = explorer.stopped
    with pytest.raises(MXNetError) as raised:
        exec(explorer.code(), {})
    assert stopped == str(raised.value)
    explorer.set(kernel_on="gpu(0)")
    assert (explorer.stopped, explorer.transfers.count) == ("", 9)


def test_stepping_counts_only_what_has_run():
    explorer, counts = DeviceExplorer(), []
    for step in range(6):
        explorer.set(step=step)
        counts.append(explorer.transfers.count)
    assert counts == [0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize("simulated", [0, 1, 5])
def test_the_simulation_is_left_as_it_was(simulated, no_cupy):
    mx.simulate_gpus(simulated)
    explorer = DeviceExplorer()
    for preset in explorer.presets:
        explorer.preset(preset)
        assert mx.num_gpus() == simulated
        assert "gpu(0, simulated)" in explorer.still()
        assert "gpu(1, simulated)" in explorer.still()


def test_real_gpus_are_used_and_not_called_simulated(fake_cupy):
    explorer = DeviceExplorer()
    assert explorer.transfers.count == 9
    assert "simulate" not in explorer.still() + explorer.code()


@pytest.mark.parametrize("own", [samples.photo("coins"), np.ones((9, 5)), np.ones((5, 1, 6, 7))])
def test_the_user_s_picture_or_batch(own):
    explorer = DeviceExplorer(own)
    names = {}
    exec(explorer.code(), names)
    assert names["copied"][0].log == explorer.transfers.log
    np.testing.assert_array_equal(names["copied"][1].asnumpy(), explorer.pictures)


@pytest.mark.parametrize(("shape", "fix"), [((65, 1, 8, 8), "slice"), ((2, 8, 8, 3), "transpose")])
def test_a_wrong_batch_says_the_fix(shape, fix):
    with pytest.raises(MXNetError, match=fix):
        DeviceExplorer(np.zeros(shape))
