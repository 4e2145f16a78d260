"""Neighbours and codebooks in FAISS. All rows come as files of raw float32."""

from functools import partial
from pathlib import Path

import faiss
import numpy as np
from peer_timing import Figures, brief_seconds, seconds_taken

CENTRES = 256  # of a byte


def load(file: Path, inputs: int) -> np.ndarray:
    return np.fromfile(file, "<f4").reshape(-1, inputs)


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return np.ascontiguousarray(rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most])


def nearest(codes: Path, inputs: int = 1, k: int = 5) -> Figures:
    """Each row's nearest others, by the flat index. The time is proportional to the queries, so only some are made."""
    points = load(codes, inputs)
    queries = thinned(points, 8192)
    return {"seconds": brief_seconds(lambda: faiss.knn(queries, points, k + 1)) * len(points) / len(queries)}


def tree(codes: Path, inputs: int = 1, k: int = 5, threads: int = 1) -> Figures:
    """The same by SciPy's k-d tree, which is exact too."""
    from scipy.spatial import KDTree

    points = load(codes, inputs)
    index, queries = KDTree(points), thinned(points, 1024)
    searching = brief_seconds(lambda: index.query(queries, k + 1, workers=threads))
    return {"seconds": seconds_taken(lambda: KDTree(points)) + searching * len(points) / len(queries)}


def residual_quantiser(rows: np.ndarray, size: int) -> faiss.ResidualQuantizer:
    """Fitted greedily by eight rounds of k-means, as evoae's is. FAISS's defaults take many times as long."""
    quantiser = faiss.ResidualQuantizer(rows.shape[1], size, 8)
    quantiser.train_type, quantiser.max_beam_size = faiss.ResidualQuantizer.Train_default, 1
    quantiser.cp.niter, quantiser.cp.min_points_per_centroid = 8, 1
    quantiser.train(rows)
    return quantiser


def fitting_rows(file: Path, inputs: int, most: int) -> np.ndarray:
    """FAISS needs a row for each centre."""
    rows = thinned(load(file, inputs), most)
    return np.resize(rows, (max(len(rows), CENTRES), inputs))


def quantise(file: Path, inputs: int = 1, size: int = 1, code: int = 1) -> Figures:
    """Fitting a product quantiser of size bytes, and residual ones on principal components and on a code."""
    rows = fitting_rows(file, inputs, 32_768)

    def work() -> None:
        product = faiss.ProductQuantizer(inputs // size * size, size, 8)
        product.cp.niter, product.cp.min_points_per_centroid = 8, 1
        product.train(rows[:, : product.d])
        components = rows @ np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, : max(8 * size, code)]
        for width in 8 * size, code:
            residual_quantiser(components[:, :width], size)

    return {"seconds": brief_seconds(work)}


def beam(file: Path, inputs: int = 1, size: int = 1, code: int = 1) -> Figures:
    """One row's share of a residual quantiser's beam search of width 32, with or without its tables."""
    values = np.ascontiguousarray(fitting_rows(file, inputs, 1024)[:, :code])
    quantiser = residual_quantiser(values, size)
    quantiser.max_beam_size = 32
    quantiser.compute_codebook_tables()

    def seconds(tables: int) -> float:
        quantiser.use_beam_LUT = tables
        return brief_seconds(lambda: quantiser.compute_codes(values))

    return {"seconds": min(seconds(0), seconds(1)) / len(values)}


def windows(rows: np.ndarray, steps: int, span: int) -> np.ndarray:
    """A view of each row's window: steps means of span rows."""
    if span > 1:
        sums = rows.cumsum(0)
        rows = (sums[span - 1 :] - sums[: 1 - span]) / span
    return np.lib.stride_tricks.sliding_window_view(rows, (steps - 1) * span + 1, axis=0)[..., ::span].swapaxes(1, 2)


def fit_windows(rows: np.ndarray, steps: int, span: int, centres: int, rank: int) -> np.ndarray:
    """Principal components or centres, from as many windows and rounds as evoae's."""
    sample = thinned(windows(rows, steps, span), 4096 if rank else 16_384).reshape(-1, steps * rows.shape[1])
    if rank:
        return np.linalg.eigh(sample.T @ sample)[1][:, -rank:].copy()
    clusters = faiss.Kmeans(sample.shape[1], min(centres, len(sample)), niter=3, min_points_per_centroid=1)
    clusters.train(sample)
    return clusters.centroids


def score_windows(rows: np.ndarray, fitted: np.ndarray, steps: int, span: int, _: int, rank: int) -> None:
    view = windows(rows, steps, span)
    for part in np.array_split(view, 1 + len(view) // 4096):
        flat = np.ascontiguousarray(part).reshape(len(part), -1)
        if rank:
            rest = flat - flat @ fitted @ fitted.T
            np.einsum("ij,ij->i", rest, rest)
        else:
            faiss.knn(flat, fitted, 1)


def series(file: Path, shapes: list[str], inputs: int = 1, fit: bool = False) -> Figures:
    """The plain errors of autoencoders of windows, each given as STEPS,SPAN,CENTRES,RANK.

    With fit, they learn from two thirds of the rows, score the rest, and learn again from all.
    """
    rows = load(file, inputs)
    rows = (rows - rows.mean(0)) / rows.std(0)
    earlier, later = np.split(rows, [2 * len(rows) // 3])
    sizes = [tuple(map(int, shape.split(","))) for shape in shapes]

    def train() -> None:
        for size in sizes:
            score_windows(later, fit_windows(earlier, *size), *size)
            fit_windows(rows, *size)

    if fit:
        return {"seconds": brief_seconds(train)}
    scorers = [partial(score_windows, rows, fit_windows(rows[:2000], *size), *size) for size in sizes]
    return {"seconds": brief_seconds(lambda: [score() for score in scorers])}
