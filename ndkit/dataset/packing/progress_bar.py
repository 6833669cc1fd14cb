"""The progress bar of `pack` and `inspect`."""

import sys
import threading
from typing import Any

from tqdm import tqdm


class ProgressBar(tqdm):
    """tqdm, counting pictures, without the thread that it would leave running for ever.

    It is text in a notebook too, since a widget shows an error there when the notebook is reopened.
    """

    monitor_interval = 0

    def __init__(self, *args: Any, **options: Any) -> None:
        is_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        stream = sys.stdout if is_notebook else sys.stderr  # which Jupyter would show as an error
        super().__init__(*args, unit=" pictures", file=stream, **options)


# tqdm's own is for processes. On macOS and Python 3.14 it starts one, which complains at SIGTERM.
ProgressBar.set_lock(threading.RLock())
