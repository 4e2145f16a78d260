"""FAISS's flat index on the codes of `bench similar`, and a check of evoae's neighbours against its own."""

import json
import sys
import time

import faiss
import numpy as np


def main() -> None:
    codes, pairs = np.load(sys.argv[1]), np.load(sys.argv[2])
    ours = pairs[:, 1].astype(int).reshape(len(codes), -1) - 1
    began = time.perf_counter()
    index = faiss.IndexFlatL2(codes.shape[1])
    index.add(codes)
    _, found = index.search(codes, ours.shape[1] + 1)  # the first is the row itself
    seconds = time.perf_counter() - began

    # FAISS rounds its distances, so float64 decides wherever the two differ.
    rows, ranks = np.nonzero(ours != found[:, 1:])
    our_distances, their_distances = (
        np.linalg.norm(codes[rows].astype(float) - codes[neighbours[rows, ranks]], axis=1)
        for neighbours in (ours, found[:, 1:])
    )
    gap = np.abs(our_distances / their_distances - 1).max(initial=0)
    print(json.dumps({"seconds": seconds, "differing": len(rows), "gap": gap}))


if __name__ == "__main__":
    main()
