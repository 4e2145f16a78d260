"""Checks and runs exported graphs on CSV files, fed as docs/onnx.md says.

Reads a JSON list of trials from standard input, and prints each one's outputs.
"""

import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd


def feed(session: onnxruntime.InferenceSession, table: pd.DataFrame) -> dict[str, np.ndarray]:
    first = session.get_inputs()[0]
    if len(first.shape) == 2 and first.name == "code":
        return {first.name: table.to_numpy(np.uint8 if first.type == "tensor(uint8)" else np.float32)}
    columns = json.loads(session.get_modelmeta().custom_metadata_map["columns"])
    types = {
        "tensor(float)": np.float32,
        "tensor(double)": np.float64,
        "tensor(string)": object,
    }
    return {
        i.name: table[columns if len(i.shape) == 2 else i.name].to_numpy(types[i.type]) for i in session.get_inputs()
    }


def run(graph: str, data: str, read_csv: dict[str, Any] | None) -> dict[str, list[Any]]:
    onnx.checker.check_model(graph, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    table = pd.read_csv(data, float_precision="round_trip", **(read_csv or {}))
    for rows in (0, 1):
        assert all(len(output) == rows for output in session.run(None, feed(session, table[:rows])))
    outputs = session.run(None, feed(session, table))
    return {o.name: values.ravel().tolist() for o, values in zip(session.get_outputs(), outputs, strict=True)}


print(json.dumps([run(**trial) for trial in json.load(sys.stdin)]))
