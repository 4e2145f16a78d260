"""Writes scipy_cases.json: exhaustive permutation p-values from SciPy."""

import json
from pathlib import Path

import numpy as np
from scipy import stats


def case(a: list[float], b: list[float]) -> str:
    method = stats.PermutationMethod(n_resamples=np.inf)
    p = stats.mannwhitneyu(a, b, method=method).pvalue
    return json.dumps({"a": a, "b": b, "p": float(p)})


def main() -> None:
    rng = np.random.default_rng(1)
    sizes = [(2, 2), (2, 9), (3, 3), (3, 7), (4, 4), (5, 5), (6, 4), (7, 8), (10, 3), (10, 10)]
    cases = [
        case(rng.integers(0, levels, n).tolist(), (rng.integers(0, levels, m) + levels // 3).tolist())
        for n, m in sizes
        for levels in (2, 3, 6, 100_000)
    ]
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(cases) + "\n]\n")


if __name__ == "__main__":
    main()
