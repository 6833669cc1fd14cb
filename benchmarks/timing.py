"""What the benchmarks share: timing rivals in turns, and naming the machine."""

import os
import platform
import statistics
import time
from collections.abc import Callable


def in_turns(
    rivals: dict[str, Callable[[], object]], rounds: int = 9, calls: int = 1, rest: float = 0.2
) -> dict[str, float]:
    """Each rival's median seconds per call.

    The rivals take turns, so that a change in the machine's load hits all of them. Each turn starts
    with `rest` seconds, in which the last rival's threads stop spinning, and one untimed call.
    """
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, call in rivals.items():
            time.sleep(rest)
            call()
            start = time.perf_counter()
            for _ in range(calls):
                call()
            seconds[name].append((time.perf_counter() - start) / calls)
    return {name: statistics.median(times) for name, times in seconds.items()}


def report(
    what: str, rivals: dict[str, Callable[[], object]], calls: int, rest: float = 0.2
) -> None:
    """Time ndkit and its peer, in that order, and print the ratio."""
    seconds = in_turns(rivals, 7, calls, rest)
    ours, theirs = seconds.values()
    print(f"{what}: {listed(seconds)}: {ours / theirs:.2f}x the time")


def listed(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name} {value * 1e3:.3g} ms" for name, value in seconds.items())


def machine() -> str:
    """One line that says where the figures come from."""
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}"
