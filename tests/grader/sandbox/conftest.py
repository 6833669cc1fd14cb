import functools

import pytest

from ndkit.grader.sandbox import isolation, trial
from ndkit.grader.sandbox.process import Limits


@functools.cache
def _problem(level):
    """Only bubblewrap may be present and still be denied. Any other failure is ndkit's."""
    found = trial.problem(Limits(isolation=level)) if level == "bubblewrap" else ""
    return isolation.absence(level) or found * ("bwrap:" in found)


@pytest.fixture(params=trial.USUAL)
def confined(request):
    """Each confinement that this system has."""
    if problem := _problem(request.param):
        pytest.skip(problem)
    return request.param


@pytest.fixture(params=["process", *trial.USUAL])
def level(request):
    if request.param != "process" and (problem := _problem(request.param)):
        pytest.skip(problem)
    return request.param
