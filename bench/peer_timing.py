"""How the peers time their work."""

import time
from collections.abc import Callable

Figures = dict[str, float]


def seconds_taken(work: Callable[[], object], calls: int = 1) -> float:
    began = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - began) / calls


def brief_seconds(work: Callable[[], object]) -> float:
    """The shortest of the trials that fit in a quarter of a second, and of at least two."""
    first = seconds_taken(work)
    second = seconds_taken(work)
    calls = 1 + int(1e-3 / second)
    return min(first, second, *(seconds_taken(work, calls) for _ in range(int((0.25 - first) / (calls * second)))))
