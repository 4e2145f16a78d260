"""The benchmark's jobs on the fastest peers that we know. Each prints its figures as one JSON object.

No time includes start-up, imports or compilation, and only those of csv, read and convert include files.
`serve` takes one job a line on standard input, as a JSON list of its arguments.
"""

import argparse
import gzip
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import onnx
import onnxruntime
import optax
import pandas as pd
from jax import Array
from jax.nn import sigmoid

Figures = dict[str, float]
Layers = list[tuple[Array, Array]]
Training = tuple[Layers, optax.OptState]

PIXELS = 28 * 28
TRAINING_IMAGES = "train-images-idx3-ubyte.gz"
TEST_IMAGES = "t10k-images-idx3-ubyte.gz"


def seconds_taken(work: Callable[[], object], calls: int = 1) -> float:
    began = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - began) / calls


def best_seconds(work: Callable[[], object], trials: int) -> float:
    """The shortest of several trials, after one that compiles."""
    times = [seconds_taken(lambda: jax.block_until_ready(work())) for _ in range(trials + 1)]
    return min(times[1:])


def brief_seconds(work: Callable[[], object]) -> float:
    """The shortest of the trials that fit in a quarter of a second, and of at least two."""
    first = seconds_taken(work)
    second = seconds_taken(work)
    calls = 1 + int(1e-3 / second)
    return min(first, second, *(seconds_taken(work, calls) for _ in range(int((0.25 - first) / (calls * second)))))


def seconds_a_step(run: Callable[[int], object]) -> float:
    """run takes any number of steps in one compiled loop. Enough of them hide the cost of the call."""

    def seconds(steps: int) -> float:
        return seconds_taken(lambda: jax.block_until_ready(run(steps)))

    seconds(1)  # compiles
    steps = 4
    while (taken := seconds(steps)) < 0.05:
        steps = int(steps * 0.07 / taken)
    return min(taken, seconds(steps), seconds(steps)) / steps


def load_images(file: Path) -> np.ndarray:
    with gzip.open(file) as stream:
        stream.seek(16)
        return np.frombuffer(stream.read(), np.uint8).reshape(-1, PIXELS).astype(np.float32) / 255


class Swarm(NamedTuple):
    position: Array
    velocity: Array
    own_best: Array
    own_best_error: Array


def pso(rows: int, inputs: int, hidden: int, population: int, draws: str, brief: bool) -> Figures:
    """Okada's swarm, compiled whole. The paper draws per coordinate; evosax, more cheaply, per particle."""
    generations = 500
    ends = np.cumsum([inputs * hidden, hidden, hidden * inputs, inputs]).tolist()
    data_key, start_key, flight_key = jax.random.split(jax.random.key(0), 3)
    data = jax.random.uniform(data_key, (rows, inputs))
    draws_shape = (2, population, ends[-1] if draws == "coordinate" else 1)

    @jax.vmap
    def error(genome: Array) -> Array:
        encoder, code_bias, decoder, output_bias = (genome[a:b] for a, b in pairwise([0, *ends]))
        code = sigmoid(data @ encoder.reshape(inputs, hidden) + code_bias)
        return jnp.mean(jnp.abs(sigmoid(code @ decoder.reshape(hidden, inputs) + output_bias) - data))

    def fly(swarm: Swarm, key: Array) -> Swarm:
        here, errors = swarm.position, error(swarm.position)
        own_best = jnp.where((errors < swarm.own_best_error)[:, None], here, swarm.own_best)
        own_best_error = jnp.minimum(errors, swarm.own_best_error)
        leader = own_best[jnp.argmin(own_best_error)]
        own_pull, leader_pull = jax.random.uniform(key, draws_shape)
        attraction = own_pull * (own_best - here) + leader_pull * (leader - here)
        velocity = (0.9 * swarm.velocity + attraction).clip(-0.05, 0.05)
        return Swarm((here + velocity).clip(-5, 5), velocity, own_best, own_best_error)

    @jax.jit
    def search(swarm: Swarm, count: int) -> Swarm:
        keys = jax.random.split(flight_key, generations)
        return jax.lax.fori_loop(0, count, lambda i, now: fly(now, keys[i % generations]), swarm)

    genomes = jax.random.normal(start_key, (population, ends[-1]))
    first = Swarm(genomes, jnp.zeros_like(genomes), genomes, jnp.full(population, jnp.inf))
    run = partial(search, first)
    seconds = seconds_a_step(run) if brief else best_seconds(lambda: run(generations), 3) / generations
    return {"seconds_per_million": seconds / population * 1e6}


def product_seconds(shape: str) -> float:
    sizes, _, transposed = shape.partition(":")
    m, k, n = map(int, sizes.split("x"))
    a = jax.random.normal(jax.random.key(0), (k, m) if transposed == "a" else (m, k))
    b = jax.random.normal(jax.random.key(1), (n, k) if transposed == "b" else (k, n))
    multiply = jax.jit(lambda a, b: (a.T if transposed == "a" else a) @ (b.T if transposed == "b" else b))
    return best_seconds(lambda: multiply(a, b), 40)


def product(shapes: list[str]) -> Figures:
    """Seconds for each MxKxN: an M×K matrix times a K×N one. After :a or :b, that factor is stored transposed."""
    return {shape: product_seconds(shape) for shape in shapes}


def vlc(folder: Path) -> Figures:
    """A VLC-GA generation of a tied 784-500 layer without its breeding: five gradients and three more losses."""
    hidden, survivors, children = 500, 5, 3
    data = jnp.asarray(load_images(folder / TRAINING_IMAGES)[:1000])
    chromosome = (jax.random.normal(jax.random.key(0), (PIXELS, hidden)) / 20, jnp.zeros(hidden), jnp.zeros(PIXELS))

    def loss(genes: tuple[Array, Array, Array]) -> Array:
        weights, code_bias, output_bias = genes
        output = sigmoid(sigmoid(data @ weights + code_bias) @ weights.T + output_bias)
        return jnp.sum((output - data) ** 2) / (2 * len(data))

    steps = [jax.jit(jax.value_and_grad(loss))] * survivors + [jax.jit(loss)] * children
    return {"seconds_per_generation": best_seconds(lambda: [step(chromosome) for step in steps], 20)}


def initial_layers(widths: list[int], data: Array, random: np.random.Generator) -> Layers:
    """Uniform weights of unit gain. The output biases start at the mean image."""
    weights = [random.uniform(-1, 1, shape) * np.sqrt(3 / shape[0]) for shape in pairwise(widths)]
    biases = [jnp.zeros(width) for width in widths[1:-1]]
    biases.append(jax.scipy.special.logit(jnp.clip(data.mean(axis=0), 0.001, 0.999)))
    return [(jnp.asarray(w, jnp.float32), b) for w, b in zip(weights, biases, strict=True)]


def output_logits(layers: Layers, values: Array) -> Array:
    """SiLU follows every layer but the code and the output."""
    for depth, (weights, bias) in enumerate(layers, start=1):
        values = values @ weights + bias
        if depth not in (len(layers) // 2, len(layers)):
            values = jax.nn.silu(values)
    return values


def train(folder: Path, epochs: int) -> Figures:
    """784-500-250-30 and its mirror by Adam on cross-entropy. The rate rises for 5% of the run and falls for 70%."""
    data, test = jnp.asarray(load_images(folder / TRAINING_IMAGES)), jnp.asarray(load_images(folder / TEST_IMAGES))
    random, batch_rows = np.random.default_rng(0), 256
    batches = len(data) // batch_rows

    def rate(step: jax.typing.ArrayLike) -> Array:
        rise, fall = (step + 1) / (0.05 * epochs * batches), (1.001 - step / (epochs * batches)) / 0.7
        return 0.003 * jnp.minimum(1, jnp.minimum(rise, fall))

    optimizer = optax.adam(rate)

    def loss(layers: Layers, batch: Array) -> Array:
        return jnp.mean(optax.sigmoid_binary_cross_entropy(output_logits(layers, batch), batch))

    @jax.jit
    def run_epoch(training: Training, images: Array, order: Array) -> Training:
        def learn(now: Training, rows: Array) -> tuple[Training, None]:
            layers, moments = now
            change, moments = optimizer.update(jax.grad(loss)(layers, images[rows]), moments)
            return (optax.apply_updates(layers, change), moments), None

        return jax.lax.scan(learn, training, order)[0]

    def run(training: Training, count: int) -> Training:
        for _ in range(count):
            order = random.permutation(len(data))[: batches * batch_rows].reshape(batches, batch_rows)
            training = run_epoch(training, data, jnp.asarray(order))
        return jax.block_until_ready(training)

    layers = initial_layers([PIXELS, 500, 250, 30, 250, 500, PIXELS], data, random)
    untrained = (layers, optimizer.init(layers))
    run(untrained, 1)  # compiles
    began = time.perf_counter()
    layers, _ = run(untrained, epochs)
    seconds = time.perf_counter() - began
    errors = jnp.sum((sigmoid(output_logits(layers, test)) - test) ** 2, axis=1)
    return {"seconds": seconds, "squared_error_per_image": float(errors.mean())}


def descend(
    widths: list[int], rows: int, batch: int, members: int, activation: str, tied: bool, whiten: bool, loss_only: bool
) -> Figures:
    """One step of some networks at once: AdamW on a batch of random rows, or without a batch plain descent on all.

    Whitening has the two products of auto's, on directions that stay fixed.
    """
    random = np.random.default_rng(0)
    data = jnp.asarray(random.random((rows, widths[0]), np.float32))
    batches = jnp.asarray(random.integers(rows, size=(1024, batch)))
    optimizer = optax.adamw(1e-3) if batch else optax.sgd(0.1)

    def loss(layers: Layers, inputs: Array) -> Array:
        values = inputs
        for depth, (weights, bias) in enumerate(layers, start=1):
            values = values @ (layers[-depth][0].T if weights is None else weights) + bias
            if activation == "sigmoid" or depth not in (len(layers) // 2, len(layers)):
                values = getattr(jax.nn, activation)(values)
        return jnp.mean((values - inputs) ** 2)

    def step(training: Training, inputs: Array) -> Training:
        layers, moments = training
        if loss_only:  # The next step depends on the loss, or the compiler would drop it.
            return [(layers[0][0], layers[0][1] + 1e-9 * loss(layers, inputs)), *layers[1:]], moments
        gradient = jax.grad(loss)(layers, inputs)
        if whiten:
            gradient = [(w - basis.T @ (basis @ w), b) for (w, b), basis in zip(gradient, bases, strict=True)]
        change, moments = optimizer.update(gradient, moments, layers)
        return optax.apply_updates(layers, change), moments

    steps = step if members == 1 else jax.vmap(step, (0, None))

    @jax.jit
    def run(training: Training, table: Array, count: int) -> Training:
        def advance(i: Array, now: Training) -> Training:
            return steps(now, table[batches[i % len(batches)]] if batch else table)

        return jax.lax.fori_loop(0, count, advance, training)

    layers: list = initial_layers(widths + widths[-2::-1], data, random)
    ranks = [min(len(weights), np.clip(len(weights) // 64 * 16, 16, 64)) for weights, _ in layers]
    bases = [random.random((rank, len(w)), np.float32) / len(w) for rank, (w, _) in zip(ranks, layers, strict=True)]
    if tied:
        layers[len(widths) - 1 :] = [(None, bias) for _, bias in layers[len(widths) - 1 :]]
    first = (layers, optimizer.init(layers))
    if members > 1:
        first = jax.tree.map(lambda part: jnp.asarray(np.stack([part] * members)), first)
    return {"seconds": seconds_a_step(partial(run, first, data))}


def detect(rows: int, inputs: int) -> Figures:
    """Fitting PyOD's autoencoder with its defaults."""
    from pyod.models.auto_encoder import AutoEncoder  # PyTorch takes seconds to import.

    data = np.random.default_rng(0).random((rows, inputs), np.float32)
    detector = partial(AutoEncoder, batch_size=min(rows, 32), verbose=0)
    detector(epoch_num=1).fit(data)
    return {"seconds": seconds_taken(lambda: detector().fit(data))}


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
    import pyarrow.csv
    import pyarrow.parquet

    if file.suffix == ".npy":
        np.save(file, rows)
        return
    table = pyarrow.table({f"x{i}": column for i, column in enumerate(rows.reshape(len(rows), -1).T)})
    (pyarrow.csv.write_csv if file.suffix == ".csv" else pyarrow.parquet.write_table)(table, file)


def read(file: Path, summarise: bool) -> Figures:
    """Reading a table, and finding each column's range, mean, deviation and gaps."""

    def work() -> object:
        rows = read_rows(file)
        return summarise and (rows.min(0), rows.max(0), rows.mean(0), rows.std(0), np.isnan(rows).sum(0))

    return {"seconds": brief_seconds(work)}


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


def infer(model: Path, rows: Path, threads: int, code: int, bare: bool) -> Figures:
    """An exported model in onnxruntime, on raw float32 rows, by the faster of its two ways to call."""
    session = open_session(load_graph(model, code, bare), threads)
    output = session.get_outputs()[0].name
    feed = {"input": np.fromfile(rows, "<f4").reshape(-1, session.get_inputs()[0].shape[1])}
    (result,) = session.run([output], feed)
    binding = session.io_binding()
    binding.bind_cpu_input("input", feed["input"])
    binding.bind_ortvalue_output(output, onnxruntime.OrtValue.ortvalue_from_numpy(result))
    ways = (lambda: session.run([output], feed), lambda: session.run_with_iobinding(binding))
    return {"seconds": min(brief_seconds(way) for way in ways)}


def convert(model: Path, file: Path, output: Path | None, threads: int, code: int) -> Figures:
    """From a file through an exported model to a file or, without one, to the mean errors."""
    graph = load_graph(model, code)

    def work() -> object:
        rows = read_rows(file)
        (result,) = open_session(graph, threads).run(None, {"input": rows})
        if output:
            write_rows(output, result)
            return None
        errors = np.abs(result - rows).ravel()
        return errors.mean(), errors @ errors

    return {"seconds": brief_seconds(work)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)

    def add(job: Callable[..., Figures], *paths: str, **defaults: int | str) -> argparse.ArgumentParser:
        command = jobs.add_parser(job.__name__, description=job.__doc__)
        command.set_defaults(job=job)
        for name in paths:
            command.add_argument(name, type=Path)
        for name, default in defaults.items():
            if default is False:
                command.add_argument("--" + name.replace("_", "-"), action="store_true")
            else:
                command.add_argument("--" + name, type=type(default), default=default)
        return command

    swarm = add(pso, rows=100, inputs=64, hidden=32, population=100, brief=False)
    swarm.add_argument("--draws", choices=["particle", "coordinate"], default="particle")
    add(product).add_argument("shapes", nargs="+")
    add(vlc, "folder")
    add(train, "folder", epochs=30)
    descent = add(descend, rows=1000, batch=0, members=1, activation="silu", tied=False, whiten=False, loss_only=False)
    descent.add_argument("--widths", type=int, nargs="+", required=True, help="the inputs, then the encoder's layers")
    add(detect, rows=1000, inputs=32)
    add(csv, "file")
    add(read, "file", summarise=False)
    add(infer, "model", "rows", threads=1, code=0, bare=False)
    add(convert, "model", "file", threads=1, code=0).add_argument("--output", type=Path)

    for request in map(json.loads, sys.stdin) if sys.argv[1:] == ["serve"] else [sys.argv[1:]]:
        arguments = vars(parser.parse_args(request))
        print(json.dumps(arguments.pop("job")(**arguments)), flush=True)


if __name__ == "__main__":
    main()
