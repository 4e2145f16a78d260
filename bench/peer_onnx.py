"""Exported models in onnxruntime."""

import asyncio
import json
import sys
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from peer_files import read_rows, write_rows
from peer_timing import Figures, brief_seconds


def load_graph(model: Path, code: int, bare: bool = False) -> bytes:
    """An exported model of one output: whole, from a code of that size on, or bare of its filling and scaling."""
    exported = onnx.load(model)
    layers = [node for node in exported.graph.node if any(a.name == "transB" for a in node.attribute)]
    if bare or code:
        first = layers[len(layers) // 2 if code else 0].input[0]
        for layer in layers:
            if layer.input[0] == first:
                layer.input[0] = "input"
        if code:
            exported.graph.input[0].type.tensor_type.shape.dim[1].dim_value = code
        exported = onnx.utils.Extractor(exported).extract_model(["input"], [exported.graph.output[0].name])
    return exported.SerializeToString()


def open_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(graph, options)


def as_input(session: onnxruntime.InferenceSession, rows: np.ndarray) -> np.ndarray:
    wanted = session.get_inputs()[0]
    return rows.reshape(-1, wanted.shape[1]).astype(np.uint8 if "uint8" in wanted.type else np.float32, copy=False)


def infer(model: Path, rows: Path, threads: int = 1, code: int = 0, bare: bool = False) -> Figures:
    """An exported model in onnxruntime, on raw float32 rows, by the faster of its two ways to call."""
    session = open_session(load_graph(model, code, bare), threads)
    name, output = session.get_inputs()[0].name, session.get_outputs()[0].name
    feed = {name: as_input(session, np.fromfile(rows, "<f4"))}
    (result,) = session.run([output], feed)
    binding = session.io_binding()
    binding.bind_cpu_input(name, feed[name])
    binding.bind_ortvalue_output(output, onnxruntime.OrtValue.ortvalue_from_numpy(result))
    ways = (lambda: session.run([output], feed), lambda: session.run_with_iobinding(binding))
    return {"seconds": min(brief_seconds(way) for way in ways)}


def convert(model: Path, file: Path, output: str = "", threads: int = 1, code: int = 0) -> Figures:
    """From a file through an exported model to a file or, without one, to the mean errors."""
    graph = load_graph(model, code)

    def work() -> object:
        rows, session = read_rows(file), open_session(graph, threads)
        (result,) = session.run(None, {session.get_inputs()[0].name: as_input(session, rows)})
        if output:
            write_rows(Path(output), result)
            return None
        errors = np.abs(result - rows).ravel()
        return errors.mean(), errors @ errors

    return {"seconds": brief_seconds(work)}


def scoring(model: Path) -> Callable[[bytes], bytes]:
    """From a JSON object for each row to one with its score."""
    session = open_session(model.read_bytes(), 1)
    values_of = itemgetter(*json.loads(session.get_modelmeta().custom_metadata_map["columns"]))

    def answer(body: bytes) -> bytes:
        (scores,) = session.run(None, {"input": np.array([values_of(row) for row in json.loads(body)], np.float32)})
        return json.dumps([{"score": score} for score in scores.tolist()]).encode()

    return answer


def respond(model: Path, request: Path) -> Figures:
    """Answering the body of one request, without HTTP."""
    answer, body = scoring(model), request.read_bytes()
    return {"seconds": brief_seconds(lambda: answer(body))}


def listen(model: Path) -> None:
    """A server on loopback, until it is ended. It has no framework, and of HTTP it reads only the body's length."""
    answer = scoring(model)

    class Connection(asyncio.Protocol):
        def connection_made(self, transport: Any) -> None:  # noqa: ANN401
            self.send, self.pending = transport.write, b""

        def data_received(self, data: bytes) -> None:
            self.pending += data
            head, ended, body = self.pending.partition(b"\r\n\r\n")
            if ended and len(body) >= int(head.partition(b"Content-Length: ")[2].split()[0]):
                self.pending, reply = b"", answer(body)
                self.send(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(Connection, "127.0.0.1", 0))
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", file=sys.stderr, flush=True)
    loop.run_forever()
