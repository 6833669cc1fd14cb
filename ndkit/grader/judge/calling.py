"""Calling an answer on one case. The same code runs in the student's notebook, in a grading worker
and on the teacher's solution. It needs the inputs alone, never the expected values."""

import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ndkit import autograd, context, nd, rng
from ndkit.grader.judge import forbidden
from ndkit.grader.judge.compare import fingerprint
from ndkit.grader.judge.plain_data import Tagged, freeze, thaw

REPEATS = 8  # draws that are made twice, to see whether a seed fixes them


@dataclass(frozen=True)
class Plan:
    """How to call the answer to a question."""

    forbid: list[str] = field(default_factory=list)
    gpus: int = 0
    take: int = 1000
    draws: int = 0  # call it this many times, with different seeds
    backward: bool = False  # differentiate the result
    transfers: bool = False  # count transfers between devices
    raises: str = ""  # the name of an exception that counts as a result


@dataclass
class Outcome:
    """What happened in one case."""

    value: Any = None
    changed: Any = None  # the arguments afterwards, if the call changed them
    problem: str = ""  # "error", "blank", "forbidden" or "stopped"
    message: str = ""
    line: str = ""  # the student's line that raised the error


def run(function: Callable[..., Any], args: Any, plan: Plan, first_seed: int = 0) -> Outcome:
    """Call `function` on fresh copies of `args`. A fault in it is reported, not raised."""
    outcome = Outcome()
    used: list[str] = []
    seeds = [*range(plan.draws), *range(REPEATS)] if plan.draws else [0]
    try:
        with ExitStack() as folders, context.at_least(plan.gpus), rng.preserved():
            results = []
            for seed in seeds:
                rng.seed(seed + first_seed * bool(plan.draws))
                live = thaw(args, folders)
                results.append(_call(function, live, plan, used))
                if outcome.changed is None and _is_changed(args, live):
                    outcome.changed = _comparable(args, live)
        outcome.value = results if plan.draws else results[0]
    except NotImplementedError:
        return Outcome(problem="blank")
    except (Exception, SystemExit) as error:
        outcome = Outcome(problem="error", message=describe(error), line=_line(error))
    return Outcome(problem="forbidden", message=used[0]) if used else outcome


def _call(function: Callable[..., Any], live: Any, plan: Plan, used: list[str]) -> Any:
    def call() -> Any:
        with forbidden.watching(plan.forbid, function, used):
            result = function(*live)
            return _drain(result, plan.take) if inspect.isgenerator(result) else result

    try:
        if plan.backward:
            return _differentiate(call, live)
        with context.count_transfers() as transfers:
            result = call()
        plain = freeze(result, plan.take)
        return [plain, transfers.count] if plan.transfers else plain
    except Exception as error:
        if plan.raises in (kind.__name__ for kind in type(error).__mro__):
            return Tagged("raised", plan.raises)
        raise


def _drain(generator: Iterator[Any], take: int) -> Iterator[Any]:
    """Run a generator now, while its calls are being watched."""
    return iter([item for _, item in zip(range(take + 1), generator, strict=False)])


def _differentiate(call: Callable[[], Any], live: Any) -> list[Any]:
    """The result, and the gradient for each argument that is an NDArray of floats."""
    inputs = {
        position: arg
        for position, arg in enumerate(live)
        if isinstance(arg, nd.NDArray) and np.dtype(arg.dtype).kind == "f"
    }
    for array in inputs.values():
        array.attach_grad()
    with autograd.record():
        result = call()
    if not isinstance(result, nd.NDArray):
        return [freeze(result), {}]
    value = freeze(result)
    # An uneven incoming gradient shows up a rule that ignores it.
    head = (np.arange(result.size) % 3 + 1).reshape(result.shape) if result.size > 1 else 1
    result.backward(nd.array(head * np.ones(result.shape), ctx=result.ctx, dtype=result.dtype))
    return [value, {position: freeze(array.grad) for position, array in inputs.items()}]


def _comparable(plain: Any, live: Any) -> Any:
    """The arguments as they are now. Iterators and the like, which calls use up, are left out."""
    kinds = (np.ndarray, nd.NDArray, list, tuple, dict)
    pairs = zip(plain, live, strict=True)
    return [freeze(now) if isinstance(now, kinds) else was for was, now in pairs]


def _is_changed(plain: Any, live: Any) -> bool:
    for was, now in zip(plain, _comparable(plain, live), strict=True):
        if isinstance(was, np.ndarray):
            if was.shape != now.shape or was.tobytes() != now.tobytes():
                return True
        elif was is not now and fingerprint(was) != fingerprint(now):
            return True
    return False


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:1000]


def _line(error: BaseException) -> str:
    """The last line of the notebook's own code in the traceback."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [pair for pair in frames if pair[0].f_globals.get("__name__") == "__main__"]
    return (traceback.StackSummary.extract(own[-1:])[0].line or "") if own else ""
