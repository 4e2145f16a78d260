"""pycma on one problem of `bench cmaes`, which comes as a JSON file.

It prints the evaluations and the processor seconds until the first loss at or below the target,
for each start. A run that never gets there has null for both.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cma
import numpy as np

Loss = Callable[[np.ndarray], float]

RESTARTS = 9


def make_loss(name: str, rotation: np.ndarray) -> Loss:
    scales = np.logspace(0, 6, len(rotation))

    def ellipsoid(z: np.ndarray) -> float:
        return float(scales @ (z * z))

    def rosenbrock(z: np.ndarray) -> float:
        x = z + 1
        valley = x[1:] - x[:-1] ** 2
        return float(100 * valley @ valley + z[:-1] @ z[:-1])

    def rastrigin(z: np.ndarray) -> float:
        return float(z @ z + 10 * (len(z) - np.cos(2 * np.pi * z).sum()))

    function = {"ellipsoid": ellipsoid, "rosenbrock": rosenbrock, "rastrigin": rastrigin}[name]
    return lambda x: function(rotation @ (x - 1))


def solve(problem: dict[str, Any], start: list[float], seed: int) -> dict[str, float | None]:
    """IPOP through ask and tell, which is quicker than cma.fmin with its logging."""
    loss = make_loss(problem["Function"], np.array(problem["Rotation"]))
    evaluations, began = 0, time.process_time()
    for restart in range(RESTARTS + 1):
        options = {"seed": 100 * seed + restart + 1, "verbose": -9, "popsize_factor": 2**restart}
        strategy = cma.CMAEvolutionStrategy(start, problem["Sigma"], options)
        while not strategy.stop() and evaluations < problem["Budget"]:
            candidates = strategy.ask()
            losses = [loss(x) for x in candidates]
            for count, value in enumerate(losses, 1):
                if value <= problem["Target"]:
                    return {"Evaluations": evaluations + count, "Seconds": time.process_time() - began}
            evaluations += len(losses)
            strategy.tell(candidates, losses)
    return {"Evaluations": None, "Seconds": None}


def main() -> None:
    problem = json.loads(Path(sys.argv[1]).read_text())
    print(json.dumps([solve(problem, start, seed) for seed, start in enumerate(problem["Starts"])]))


if __name__ == "__main__":
    main()
