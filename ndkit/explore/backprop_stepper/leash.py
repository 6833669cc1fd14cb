"""Running the user's function, and stopping it if it loops on and on.

It counts rather than times, so that the same function is refused on every computer. Python's
tracing hook, which debuggers use, reports each line that the function runs and each op's result.
"""

import os
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

from ndkit.errors import MXNetError
from ndkit.explore.backprop_stepper.steps import MAX_ELEMENTS
from ndkit.tape import Tensor

MAX_LINES, MAX_ARRAYS = 200_000, 2000
_FOLDERS = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), Path(__file__).parents[2])
_LIBRARIES = ("<frozen", *(f"{folder}{os.sep}" for folder in _FOLDERS))


class _Stop(BaseException):
    """Not an Exception, which the function might catch."""


def on_a_leash(function: Callable[[], Any]) -> Any:
    """What `function` returns, unless the user's code in it does too much."""
    lines = arrays = elements = 0

    def on_call(frame: FrameType, _event: str, _value: object) -> Any:
        if _is_own(frame):
            return on_line
        frame.f_trace_lines = False
        return on_return if frame.f_back and _is_own(frame.f_back) else None

    def on_line(_frame: FrameType, _event: str, _value: object) -> Any:
        nonlocal lines
        lines += 1
        if lines > MAX_LINES or arrays > MAX_ARRAYS or elements > 4 * MAX_ELEMENTS:
            raise _Stop
        return on_line

    def on_return(_frame: FrameType, event: str, value: object) -> Any:
        nonlocal arrays, elements
        if event == "return" and isinstance(value, Tensor):
            arrays, elements = arrays + 1, elements + value.array.size
        return on_return

    debugger = sys.gettrace()
    sys.settrace(on_call)
    try:
        return function()
    except _Stop:
        raise MXNetError(
            "The function was stopped, as it had done far more than the stepper can show. If it "
            "has a loop, that may never end for these values. Try other values, or smaller arrays."
        ) from None
    finally:
        sys.settrace(debugger)


def _is_own(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith(_LIBRARIES)
