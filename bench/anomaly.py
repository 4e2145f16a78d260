"""Anomaly detection by evoae and by its peers on a folder of labelled tables.

Each CSV file has a column `label`, which is 1 for an anomaly. Row i trains when i mod 5 < 3, and is
tested otherwise. Every detector runs with its defaults, in up to three ways: on all training rows,
on the normal ones alone, and on all with half of the anomalies, 20 at most, marked as known.
evoae is timed as a whole process; the peers' times are those of `fit`.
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
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import average_precision_score, roc_auc_score

# A detector takes the training rows, whose label is "bad", "ok" or "", and the test rows.
# It gives a table with the test rows' score, and its training seconds.
Detector = Callable[[pd.DataFrame, pd.DataFrame], tuple[pd.DataFrame, float]]

MOVED_ROWS, MOVED_BY = 300, 6


def run_evoae(binary: str, seed: int, train: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    labels = set(train["label"])
    flags = ["--task", "anomaly", "--seed", str(seed), "--ignore" if labels == {""} else "--label", "label"]
    flags += ["--anomalous", "bad"] if "bad" in labels else ["--normal", "ok"] if "ok" in labels else []
    with tempfile.TemporaryDirectory() as folder:
        train_file, test_file, model = (Path(folder, name) for name in ("train.csv", "test.csv", "model.evoae"))
        train.to_csv(train_file, index=False)
        test.to_csv(test_file, index=False)
        began = time.perf_counter()
        subprocess.run([binary, "train", train_file, "-o", model, *flags], check=True, capture_output=True)
        seconds = time.perf_counter() - began
        scores = subprocess.run([binary, "score", model, test_file, "--explain"], check=True, capture_output=True)
    return pd.read_csv(io.BytesIO(scores.stdout), keep_default_na=False), seconds


def run_peer(name: str, seed: int, train: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    rows, later = train.drop(columns="label"), test.drop(columns="label")
    if name == "trees":
        trees = ExtraTreesClassifier(min_samples_leaf=2, class_weight="balanced", random_state=seed)
        began = time.perf_counter()
        trees.fit(rows, train["label"] == "bad")
        seconds = time.perf_counter() - began
        return pd.DataFrame({"score": 1 - trees.predict_proba(later)[:, 0]}), seconds

    # Importing PyTorch takes seconds, which a run of evoae alone should not wait for.
    from pyod.models import auto_encoder, iforest, knn
    from sklearn.preprocessing import StandardScaler

    detector = {
        "autoencoder": partial(auto_encoder.AutoEncoder, random_state=seed, verbose=0),
        "forest": partial(iforest.IForest, random_state=seed),
        "neighbours": knn.KNN,
    }[name]()
    scaler = StandardScaler().fit(rows)
    began = time.perf_counter()
    detector.fit(scaler.transform(rows))
    seconds = time.perf_counter() - began
    return pd.DataFrame({"score": detector.decision_function(scaler.transform(later))}), seconds


def label_rows(train: pd.DataFrame, way: str) -> pd.DataFrame:
    bad = train["label"] == 1
    if way == "normal":
        return train[~bad].assign(label="ok")
    known = bad & (bad.cumsum() <= min(20, (bad.sum() + 1) // 2)) & (way == "known")
    return train.assign(label=np.where(known, "bad", ""))


def move_columns(normal: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    """Some rows, each with one column moved, and the names of those columns."""
    moved, spreads = normal.head(MOVED_ROWS).astype(float), normal.std()
    varied = spreads.index[spreads > 1e-9]
    names = varied[np.arange(len(moved)) % len(varied)]
    for row, name in zip(moved.index, names, strict=True):
        moved.loc[row, name] += MOVED_BY * spreads[name]
    return moved, names


def measure(detector: Detector, table: pd.DataFrame, way: str) -> dict[str, float]:
    trains = np.arange(len(table)) % 5 < 3
    test = table[~trains]
    bad = test["label"].to_numpy() == 1
    moved, names = move_columns(test[~bad])
    results, seconds = detector(label_rows(table[trains], way), pd.concat([test, moved]))
    tested, explained = results[: len(test)], results[len(test) :]
    figures = {
        "ROC-AUC": roc_auc_score(bad, tested["score"]),
        "average precision": average_precision_score(bad, tested["score"]),
        "seconds": seconds,
    }
    if "explanation" in results:
        figures["normal rows flagged"] = tested["anomaly"][~bad].mean()
        figures["moved rows flagged"] = explained["anomaly"].mean()
        figures["moved column named"] = (explained["explanation"].str.split(" is ").str[0] == names).mean()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--evoae", default="evoae", help="the binary to run")
    parser.add_argument("--peers", nargs="*", default=[], choices=["autoencoder", "forest", "neighbours", "trees"])
    parser.add_argument("--rows", nargs="+", default=["all", "normal", "known"], choices=["all", "normal", "known"])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    tables = {file.stem: pd.read_csv(file) for file in sorted(args.folder.glob("*.csv"))}
    for way in args.rows:
        detectors: dict[str, Detector] = {"evoae": partial(run_evoae, args.evoae, args.seed)}
        peers = [name for name in args.peers if (name == "trees") == (way == "known")]
        detectors |= {name: partial(run_peer, name, args.seed) for name in peers}
        for name, detector in detectors.items():
            results = pd.DataFrame({title: measure(detector, table, way) for title, table in tables.items()}).T
            results.loc["mean"] = results.mean()
            print(f"{name} on {way} rows\n{results.to_string(float_format='%.4f')}\n", flush=True)


if __name__ == "__main__":
    main()
