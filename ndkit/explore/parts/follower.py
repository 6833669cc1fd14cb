"""An explorer of a network, which the user may go on training after it has opened."""

import zlib
from collections.abc import Mapping
from typing import Any

import ipywidgets
from IPython.core.getipython import get_ipython

from ndkit import autograd, gluon, nd
from ndkit.arguments import Array
from ndkit.errors import MXNetError
from ndkit.explore.parts.explorer import Explorer
from ndkit.tape import to_numpy
from ndkit.training.loop import Network, device_of


class Follower(Explorer):
    """It calls `look_again` when the network has changed.

    It checks before each redraw and, for a Gluon network, after each of the notebook's cells.
    """

    def __init__(
        self, body: ipywidgets.Widget, controls: Mapping[str, Any], net: Network, sample: Array
    ) -> None:
        """`sample` is an input to try a plain function on, as its weights cannot be found."""
        self._followed = net, sample
        self._seen = _fingerprint(net, sample)
        self._shell = None
        super().__init__(body, controls)
        if isinstance(net, gluon.Block) and (shell := get_ipython()):
            self._shell = shell
            shell.events.register("post_run_cell", self.refresh)

    def look_again(self) -> None:
        """Work out again whatever came from the network."""
        raise NotImplementedError

    def refresh(self, _cell: object = None) -> None:
        """Redraw, if the network has changed."""
        if _fingerprint(*self._followed) != self._seen:
            self.set()

    def catch_up(self) -> None:
        """Call it first in `draw`."""
        if (now := _fingerprint(*self._followed)) != self._seen:
            self._leave_preset()
            self.look_again()
            self._seen = now

    def preset(self, name: str) -> None:
        self.refresh()  # the presets themselves come from the network
        super().preset(name)

    def close(self) -> None:
        if self.comm is not None and self._shell:
            self._shell.events.unregister("post_run_cell", self.refresh)
        super().close()


def _fingerprint(net: Network, sample: Array) -> list[int]:
    if isinstance(net, gluon.Block):
        parameters = net.collect_params().values()
        arrays = [parameter.list_data()[0] for parameter in parameters if _is_set(parameter)]
    else:
        with autograd.pause():
            arrays = [net(nd.array(sample[None], device_of(net)))]
    return [zlib.crc32(to_numpy(array).tobytes()) for array in arrays]


def _is_set(parameter: gluon.Parameter) -> bool:
    try:
        return bool(parameter.list_data())
    except MXNetError:  # it has not been initialised, or waits for the first batch
        return False
