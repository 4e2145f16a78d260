"""The benchmark's jobs on the fastest peers that we know. Each prints its figures as one JSON object.

No time includes start-up, imports or compilation, and only the csv job's includes reading a file.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable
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


def load_images(file: Path) -> np.ndarray:
    with gzip.open(file) as stream:
        stream.seek(16)
        return np.frombuffer(stream.read(), np.uint8).reshape(-1, PIXELS).astype(np.float32) / 255


class Swarm(NamedTuple):
    position: Array
    velocity: Array
    own_best: Array
    own_best_error: Array


def pso(rows: int, inputs: int, hidden: int, population: int, draws: str) -> Figures:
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

    def fly(swarm: Swarm, key: Array) -> tuple[Swarm, None]:
        here, errors = swarm.position, error(swarm.position)
        own_best = jnp.where((errors < swarm.own_best_error)[:, None], here, swarm.own_best)
        own_best_error = jnp.minimum(errors, swarm.own_best_error)
        leader = own_best[jnp.argmin(own_best_error)]
        own_pull, leader_pull = jax.random.uniform(key, draws_shape)
        attraction = own_pull * (own_best - here) + leader_pull * (leader - here)
        velocity = (0.9 * swarm.velocity + attraction).clip(-0.05, 0.05)
        return Swarm((here + velocity).clip(-5, 5), velocity, own_best, own_best_error), None

    @jax.jit
    def search(swarm: Swarm) -> Swarm:
        return jax.lax.scan(fly, swarm, jax.random.split(flight_key, generations))[0]

    genomes = jax.random.normal(start_key, (population, ends[-1]))
    first = Swarm(genomes, jnp.zeros_like(genomes), genomes, jnp.full(population, jnp.inf))
    return {"seconds_per_million": best_seconds(lambda: search(first), 3) / (generations * population) * 1e6}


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


def csv(file: Path) -> Figures:
    """pandas.read_csv with its defaults."""
    return {"seconds": min(seconds_taken(lambda: pd.read_csv(file)) for _ in range(3))}


def infer(model: Path, rows: Path, threads: int, calls: int, bare: bool) -> Figures:
    """An exported model of one output in onnxruntime, on raw float32 rows, by the faster of its two ways to call."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    exported = onnx.load(model)
    if bare:
        layers = [node for node in exported.graph.node if any(a.name == "transB" for a in node.attribute)]
        scaled = layers[0].input[0]
        for layer in layers:
            if layer.input[0] == scaled:
                layer.input[0] = "input"
        exported = onnx.utils.Extractor(exported).extract_model(["input"], [exported.graph.output[0].name])
    session = onnxruntime.InferenceSession(exported.SerializeToString(), options)
    output = session.get_outputs()[0].name
    feed = {"input": np.fromfile(rows, "<f4").reshape(-1, session.get_inputs()[0].shape[1])}
    (result,) = session.run([output], feed)
    binding = session.io_binding()
    binding.bind_cpu_input("input", feed["input"])
    binding.bind_ortvalue_output(output, onnxruntime.OrtValue.ortvalue_from_numpy(result))
    ways = (lambda: session.run([output], feed), lambda: session.run_with_iobinding(binding))
    return {"seconds": min(seconds_taken(way, calls) for way in ways for _ in range(10))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)

    def add(job: Callable[..., Figures], *paths: str, **numbers: int) -> argparse.ArgumentParser:
        command = jobs.add_parser(job.__name__, description=job.__doc__)
        command.set_defaults(job=job)
        for name in paths:
            command.add_argument(name, type=Path)
        for name, default in numbers.items():
            command.add_argument(f"--{name}", type=int, default=default)
        return command

    swarm = add(pso, rows=100, inputs=64, hidden=32, population=100)
    swarm.add_argument("--draws", choices=["particle", "coordinate"], default="particle")
    add(product).add_argument("shapes", nargs="+")
    add(vlc, "folder")
    add(train, "folder", epochs=30)
    add(csv, "file")
    add(infer, "model", "rows", threads=1, calls=1).add_argument("--bare", action="store_true")

    arguments = vars(parser.parse_args())
    print(json.dumps(arguments.pop("job")(**arguments)))


if __name__ == "__main__":
    main()
