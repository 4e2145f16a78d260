"""The peers that have one job each. Each imports its own library, as that takes seconds and may be missing."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from peer_timing import Figures, brief_seconds, seconds_taken


def detect(rows: int = 1000, inputs: int = 32) -> Figures:
    """Fitting PyOD's autoencoder with its defaults."""
    from pyod.models.auto_encoder import AutoEncoder

    data = np.random.default_rng(0).random((rows, inputs), np.float32)
    detector = partial(AutoEncoder, batch_size=min(rows, 32), verbose=0)
    detector(epoch_num=1).fit(data)
    return {"seconds": seconds_taken(lambda: detector().fit(data))}


def trees(rows: Path, labels: Path, threads: int = 1) -> Figures:
    """Fitting scikit-learn's extra trees to tell the known anomalies from the other rows."""
    from sklearn.ensemble import ExtraTreesClassifier

    classes = np.array(labels.read_text().split())
    data = np.fromfile(rows, "<f4").reshape(len(classes), -1)
    forests = [ExtraTreesClassifier(min_samples_leaf=2, class_weight="balanced", n_jobs=n) for n in {1, threads}]
    return {"seconds": min(seconds_taken(partial(forest.fit, data, classes)) for forest in forests)}


def pycma(rows: int = 100, inputs: int = 64, hidden: int = 32, population: int = 29) -> Figures:
    """A generation of pycma on Okada's network, whose errors NumPy finds for all genomes at once."""
    import cma

    data = np.random.default_rng(0).random((rows, inputs), np.float32)
    ends = np.cumsum([inputs * hidden, hidden, hidden * inputs, inputs])
    options = {"verbose": -9, "popsize": population, "CMA_diagonal": bool(ends[-1] > 200)}
    strategy = cma.CMAEvolutionStrategy(np.zeros(ends[-1]), 0.05, options)

    def generation() -> None:
        genomes = strategy.ask()
        values: np.ndarray = data
        parts = np.split(np.array(genomes, np.float32), ends[:-1], axis=1)
        for weights, bias in parts[:2], parts[2:]:
            values = 1 / (1 + np.exp(-(values @ weights.reshape(population, -1, bias.shape[1]) + bias[:, None])))
        strategy.tell(genomes, np.abs(values - data).mean((1, 2)).tolist())

    return {"seconds": brief_seconds(generation)}


def convolve(job: Path) -> Figures:
    """A training step of a convolutional network in PyTorch."""
    import conv

    return conv.torch_step(json.loads(job.read_text()))
