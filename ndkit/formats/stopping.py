"""Ctrl+C and `kill` while files are being written: stop where it is safe, and clean up first."""

import signal
import threading
from types import FrameType
from typing import Any, Self

SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


class Stopping:
    """In this block a signal takes effect at the next `check()`, or at once if it comes again.

    Left alone, SIGTERM ends the process with no cleaning up, and KeyboardInterrupt is lost if it
    happens to be raised inside h5py.
    """

    def __init__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._stop: BaseException | None = None
        self._fatal: int | None = None

    def check(self) -> None:
        """Stop here, if that has been asked for."""
        if self._stop:
            raise self._stop

    def _receive(self, number: int, frame: FrameType | None) -> None:
        self.check()
        if callable(handler := self._handlers[number]):
            try:
                handler(number, frame)
            except BaseException as stop:
                self._stop = stop
        else:
            self._stop, self._fatal = SystemExit(128 + number), number

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # no other gets signals
            for number in SIGNALS:
                if (handler := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    self._handlers[number] = handler
                    signal.signal(number, self._receive)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._fatal:
            signal.raise_signal(self._fatal)
        if error is not self._stop:
            self.check()
