"""Verify a model file's checksum, and reconstruct one scaled row with its first network."""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np
from safetensors import safe_open

ACTIVATIONS = {"linear": lambda z: z, "tanh": np.tanh}

with safe_open(sys.argv[1], "numpy") as file:
    metadata = file.metadata()
    tensors = {name.removeprefix("member.0."): file.get_tensor(name) for name in file.keys()}  # noqa: SIM118

digest = metadata["checksum"].removeprefix("sha256:")
blanked = Path(sys.argv[1]).read_bytes().replace(digest.encode(), b"0" * 64, 1)
if hashlib.sha256(blanked).hexdigest() != digest or metadata["version"] != "2":
    sys.exit("the checksum or the version is wrong")

net = json.loads(metadata["architecture"])[0]
widths = [net["inputs"], *net["hidden"]]
depth = len(net["hidden"])


def matrix(name: str, inputs: int, outputs: int) -> np.ndarray:
    if name in tensors:
        return tensors[name]
    kept = np.unpackbits(tensors[name + ".mask"], count=inputs * outputs, bitorder="little")
    weights = np.zeros(inputs * outputs)
    weights[kept == 1] = tensors[name + ".values"]
    return weights.reshape(inputs, outputs)


def run_half(half: str, start: np.ndarray, sizes: list[int], last_activation: str) -> np.ndarray:
    x = start
    for i in range(depth):
        if half == "decoder" and net.get("tied"):
            weights = matrix(f"encoder.{depth - 1 - i}.weight", sizes[i + 1], sizes[i]).T
        else:
            weights = matrix(f"{half}.{i}.weight", sizes[i], sizes[i + 1])
        z = x @ weights + tensors[f"{half}.{i}.bias"]
        if i == depth - 1 and net.get("bypass"):
            z += start @ matrix(f"{half}.{i}.bypass", sizes[0], sizes[-1])
        x = ACTIVATIONS[last_activation if i == depth - 1 else net["activation"]](z)
    return x


code = run_half("encoder", np.array(json.loads(sys.argv[2])), widths, net["code_activation"])
print(json.dumps(run_half("decoder", code, widths[::-1], net["output_activation"]).tolist()))
