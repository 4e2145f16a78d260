"""Sets the error of `evoae train --bytes` beside that of FAISS's product quantiser.

    python bench/bytes.py EVOAE TABLE.npz...

Each file has the arrays train and test. Both sides get standardised columns, and a byte for every eight.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import faiss
import numpy as np


def by_faiss(train: np.ndarray, test: np.ndarray, size: int) -> np.ndarray:
    """Columns of zeros make the width a multiple of the size, as FAISS needs. They are spread over the groups."""
    width = train.shape[1]
    padded = -(-width // size) * size
    places = np.arange(width) * padded // width

    def pad(rows: np.ndarray) -> np.ndarray:
        wide = np.zeros((len(rows), padded), np.float32)
        wide[:, places] = rows
        return wide

    quantiser = faiss.ProductQuantizer(padded, size, 8)
    quantiser.cp.min_points_per_centroid = 1  # only silences a warning
    quantiser.train(pad(train))
    return np.asarray(quantiser.decode(quantiser.compute_codes(pad(test))))[:, places]


def by_evoae(binary: Path, train: np.ndarray, test: np.ndarray, size: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/train", train)
        np.save(f"{folder}/test", test)
        for command in f"train train.npy --bytes {size} -o m", "encode m test.npy -o c.npy", "decode m c.npy -o r.npy":
            subprocess.run([binary, *command.split()], cwd=folder, check=True, stdout=sys.stderr)
        return np.asarray(np.load(f"{folder}/r.npy"))


def main() -> None:
    ratios = []
    for path in map(Path, sys.argv[2:]):
        data = np.load(path)
        count, width = data["train"].shape
        if count < 1000 or width < 16:
            continue
        mean, spread = data["train"].mean(0, dtype=float), data["train"].std(0, dtype=float)
        spread[spread < 1e-9] = 1
        train, test = (((data[part] - mean) / spread).astype(np.float32) for part in ("train", "test"))
        size = width // 8
        ours = ((by_evoae(Path(sys.argv[1]).resolve(), train, test, size) - test) ** 2).mean()
        theirs = ((by_faiss(train, test, size) - test) ** 2).mean()
        ratios.append(ours / theirs)
        job = f"{path.stem}, {count} × {width}, {size} bytes"
        print(f"{job}: evoae {ours:.4g}, FAISS {theirs:.4g}, ratio {ratios[-1]:.2f}")
    print(f"median ratio {np.median(ratios):.2f}")


if __name__ == "__main__":
    main()
