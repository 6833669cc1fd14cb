"""The progress bar of `pack` and `inspect`."""

from typing import Any

from tqdm.auto import tqdm


class ProgressBar(tqdm):
    """tqdm, counting pictures, without the thread that it would leave running for ever."""

    monitor_interval = 0

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, unit=" pictures", **options)
