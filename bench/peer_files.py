"""Reading and writing tables with pandas and Arrow."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
from peer_timing import Figures, brief_seconds, seconds_taken


def csv(file: Path) -> Figures:
    """pandas.read_csv with its defaults."""
    return {"seconds": min(seconds_taken(lambda: pd.read_csv(file)) for _ in range(3))}


def read_rows(file: Path) -> np.ndarray:
    """CSV goes through pandas' faster engine."""
    if file.suffix == ".npy":
        return np.load(file)
    table = pd.read_csv(file, engine="pyarrow") if file.suffix == ".csv" else pd.read_parquet(file)
    return table.to_numpy(np.float32)


def write_rows(file: Path, rows: np.ndarray) -> None:
    """Arrow writes CSV several times as fast as pandas does."""
    if file.suffix == ".npy":
        np.save(file, rows)
        return
    table = pyarrow.table({f"x{i}": column for i, column in enumerate(rows.reshape(len(rows), -1).T)})
    (pyarrow.csv.write_csv if file.suffix == ".csv" else pyarrow.parquet.write_table)(table, file)


def read(file: Path, summarise: bool = False) -> Figures:
    """Reading a table, and finding each column's range, mean, deviation and gaps."""

    def work() -> object:
        rows = read_rows(file)
        return summarise and (rows.min(0), rows.max(0), rows.mean(0), rows.std(0), np.isnan(rows).sum(0))

    return {"seconds": brief_seconds(work)}


def write(file: Path, rows: int = 1, whole: int = 0, real: int = 0) -> Figures:
    """Writing a table with so many columns of whole and of real numbers."""
    random = np.random.default_rng(0)
    columns = [*random.integers(256, size=(whole, rows)), *random.random((real, rows), np.float32)]
    table = pyarrow.table({f"x{i}": column for i, column in enumerate(columns)})
    return {"seconds": brief_seconds(lambda: pyarrow.csv.write_csv(table, file))}
