"""Ending a command with one line, and no traceback, on Ctrl+C or `kill`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ndkit.formats.stopping import SIGNALS


@contextmanager
def stopping_with(message: str) -> Iterator[None]:
    def stop(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    heeded = [number for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    except SystemExit:
        click.echo(message, err=True)
        raise
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
