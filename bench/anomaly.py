"""Anomaly detection by evoae and by PyOD on a folder of labelled tables: ROC-AUC and training time.

Each CSV file has a column `label`, which is 1 for an anomaly. Row i trains when i mod 5 < 3, and is
tested otherwise. Every detector runs with its defaults, once on all training rows and once on the
normal ones alone. evoae is timed as a whole process; PyOD's times are those of `fit`.
"""

import argparse
import io
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

# A detector takes the training and test rows, and gives the test scores and its training seconds.
Detector = Callable[[pd.DataFrame, pd.DataFrame], tuple[np.ndarray, float]]


def run_evoae(binary: str, seed: int, train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as folder:
        train_file, test_file, model = (Path(folder, name) for name in ("train.csv", "test.csv", "model.evoae"))
        train.to_csv(train_file, index=False)
        test.to_csv(test_file, index=False)
        flags = ["--task", "anomaly", "--ignore", "label", "--seed", str(seed)]
        began = time.perf_counter()
        subprocess.run([binary, "train", train_file, "-o", model, *flags], check=True, capture_output=True)
        seconds = time.perf_counter() - began
        scores = subprocess.run([binary, "score", model, test_file], check=True, capture_output=True).stdout
    return pd.read_csv(io.BytesIO(scores))["score"].to_numpy(), seconds


def run_pyod(name: str, seed: int, train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, float]:
    # Importing PyTorch takes seconds, which a run of evoae alone should not wait for.
    from pyod.models import auto_encoder, iforest, knn
    from sklearn.preprocessing import StandardScaler

    detector = {
        "autoencoder": partial(auto_encoder.AutoEncoder, random_state=seed, verbose=0),
        "forest": partial(iforest.IForest, random_state=seed),
        "neighbours": knn.KNN,
    }[name]()
    scaler = StandardScaler()
    rows = scaler.fit_transform(train.drop(columns="label"))
    began = time.perf_counter()
    detector.fit(rows)
    seconds = time.perf_counter() - began
    return detector.decision_function(scaler.transform(test.drop(columns="label"))), seconds


def measure(detector: Detector, table: pd.DataFrame, *, normal_only: bool) -> dict[str, float]:
    trains = np.arange(len(table)) % 5 < 3
    train, test = table[trains], table[~trains]
    scores, seconds = detector(train[train["label"] == 0] if normal_only else train, test)
    return {"ROC-AUC": roc_auc_score(test["label"], scores), "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--evoae", default="evoae", help="the binary to run")
    parser.add_argument("--peers", nargs="*", default=[], choices=["autoencoder", "forest", "neighbours"])
    parser.add_argument("--rows", nargs="+", default=["all", "normal"], choices=["all", "normal"])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    detectors: dict[str, Detector] = {"evoae": partial(run_evoae, args.evoae, args.seed)}
    detectors |= {name: partial(run_pyod, name, args.seed) for name in args.peers}

    tables = {file.stem: pd.read_csv(file) for file in sorted(args.folder.glob("*.csv"))}
    for rows in args.rows:
        results = pd.DataFrame(
            {"table": title, "detector": name, **measure(detector, table, normal_only=rows == "normal")}
            for title, table in tables.items()
            for name, detector in detectors.items()
        ).set_index(["table", "detector"])
        areas, seconds = results["ROC-AUC"].unstack(), results["seconds"].unstack()
        areas.loc["mean"], areas.loc["seconds, in all"] = areas.mean(), seconds.sum()
        print(f"Trained on {rows} rows\n{areas.to_string(float_format='%.3f')}\n")


if __name__ == "__main__":
    main()
