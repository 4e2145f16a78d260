"""Training in JAX, compiled whole."""

import gzip
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.nn import sigmoid
from peer_timing import Figures, seconds_taken

Layers = list[tuple[Array, Array]]
Training = tuple[Layers, optax.OptState]

PIXELS = 28 * 28
TRAINING_IMAGES = "train-images-idx3-ubyte.gz"
TEST_IMAGES = "t10k-images-idx3-ubyte.gz"


def best_seconds(work: Callable[[], object], trials: int) -> float:
    """The shortest of several trials, after one that compiles."""
    times = [seconds_taken(lambda: jax.block_until_ready(work())) for _ in range(trials + 1)]
    return min(times[1:])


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


def search_problem(rows: int, inputs: int, hidden: int, key: Array) -> tuple[Callable[[Array], Array], int]:
    """The errors of some genomes of Okada's network, and the length of one."""
    ends = np.cumsum([inputs * hidden, hidden, hidden * inputs, inputs]).tolist()
    data = jax.random.uniform(key, (rows, inputs))

    def error(genome: Array) -> Array:
        encoder, code_bias, decoder, output_bias = (genome[a:b] for a, b in pairwise([0, *ends]))
        code = sigmoid(data @ encoder.reshape(inputs, hidden) + code_bias)
        return jnp.mean(jnp.abs(sigmoid(code @ decoder.reshape(hidden, inputs) + output_bias) - data))

    return jax.vmap(error), ends[-1]


def pso(
    rows: int = 100,
    inputs: int = 64,
    hidden: int = 32,
    population: int = 100,
    draws: str = "particle",
    brief: bool = False,
) -> Figures:
    """Okada's swarm, compiled whole. The paper draws per coordinate; evosax, more cheaply, per particle."""
    generations = 500
    data_key, start_key, flight_key = jax.random.split(jax.random.key(0), 3)
    error, genes = search_problem(rows, inputs, hidden, data_key)
    draws_shape = (2, population, {"coordinate": genes, "particle": 1}[draws])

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

    genomes = jax.random.normal(start_key, (population, genes))
    first = Swarm(genomes, jnp.zeros_like(genomes), genomes, jnp.full(population, jnp.inf))
    run = partial(search, first)
    seconds = seconds_a_step(run) if brief else best_seconds(lambda: run(generations), 3) / generations
    return {"seconds_per_million": seconds / population * 1e6}


def cmaes(rows: int = 100, inputs: int = 64, hidden: int = 32, population: int = 29) -> Figures:
    """A generation of CMA-ES with a diagonal covariance matrix, compiled whole. Its rates are fixed."""
    key, rate = jax.random.key(0), 1e-3
    error, genes = search_problem(rows, inputs, hidden, key)
    by_rank = np.log((population + 1) / 2 / np.arange(1, population + 1)).clip(0)

    def advance(i: Array, now: tuple[Array, ...]) -> tuple[Array, ...]:
        mean, variance, sigma, sigma_path, path = now
        z, deviation = jax.random.normal(jax.random.fold_in(key, i), (population, genes)), jnp.sqrt(variance)
        weights = jnp.asarray(by_rank / by_rank.sum())[error(mean + sigma * deviation * z).argsort().argsort()]
        step = weights @ z
        sigma_path, path = (1 - rate) * sigma_path + rate * step, (1 - rate) * path + rate * deviation * step
        variance += rate * (path**2 + variance * (weights @ z**2 - 2))
        growth = jnp.exp(rate * (jnp.linalg.norm(sigma_path) / genes**0.5 - 1))
        return mean + sigma * deviation * step, variance, sigma * growth, sigma_path, path

    first = (jnp.zeros(genes), jnp.ones(genes), jnp.float32(0.05), jnp.zeros(genes), jnp.zeros(genes))
    return {"seconds": seconds_a_step(jax.jit(lambda count: jax.lax.fori_loop(0, count, advance, first)))}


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


def train(folder: Path, epochs: int = 30) -> Figures:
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
    widths: list[int],
    rows: int = 1000,
    batch: int = 0,
    members: int = 1,
    activation: str = "silu",
    tied: bool = False,
    whiten: bool = False,
    loss_only: bool = False,
    masked: bool = False,
    mutants: int = 0,
) -> Figures:
    """One step of some networks at once: AdamW on a batch of random rows, or without a batch plain descent on all.

    widths has the inputs, then the encoder's layers. Whitening has the two products of auto's, on directions that
    stay fixed. A masked network has no decoder, and reads three values for each input. With mutants, the gradient
    is node-es's estimate. Masks and mutations are drawn once, and not in every step.
    """
    random = np.random.default_rng(0)
    data = jnp.asarray(random.random((rows, widths[0]), np.float32))
    batches = jnp.asarray(random.integers(rows, size=(1024, batch)))
    optimizer = optax.adamw(1e-3) if batch else optax.sgd(0.1)
    widths = [3 * widths[0], *widths[1:], widths[0]] if masked else widths + widths[-2::-1]
    last = len(widths) - 2
    linear = [] if activation == "sigmoid" else [last] if masked else [last // 2, last]

    def activate(depth: int, sums: Array) -> Array:
        return sums if depth in linear else getattr(jax.nn, activation)(sums)

    def forward(layers: Layers, values: Array, first: int = 0) -> Array:
        for depth, (weights, bias) in list(enumerate(layers))[first:]:
            values = activate(depth, values @ (layers[last - depth][0].T if weights is None else weights) + bias)
        return values

    def loss(layers: Layers, inputs: Array) -> Array:
        values = jnp.hstack([inputs * mask, mask, inputs * (1 - mask)]) if masked else inputs
        return jnp.mean((forward(layers, values) - inputs) ** 2)

    def estimate(layers: Layers, inputs: Array) -> Layers:
        values, gradient = inputs, []
        for depth, (weights, bias) in enumerate(layers):
            before, sums = values, values @ weights + bias
            values = activate(depth, sums)
            if depth == last:
                delta = values - inputs
            else:
                mutated = activate(depth, sums + mutations[depth])
                losses = ((forward(layers, mutated, depth + 1) - inputs) ** 2).sum(-1, keepdims=True)
                delta = ((losses - losses.mean(0)) * (mutated - values)).sum(0)
            gradient.append((before.T @ delta, delta.sum(0)))
        return gradient

    def step(training: Training, inputs: Array) -> Training:
        layers, moments = training
        if loss_only:  # The next step depends on the loss, or the compiler would drop it.
            return [(layers[0][0], layers[0][1] + 1e-9 * loss(layers, inputs)), *layers[1:]], moments
        gradient = (estimate if mutants else jax.grad(loss))(layers, inputs)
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

    layers: list = initial_layers(widths, data, random)
    ranks = [min(len(weights), np.clip(len(weights) // 64 * 16, 16, 64)) for weights, _ in layers]
    bases = [random.random((rank, len(w)), np.float32) / len(w) for rank, (w, _) in zip(ranks, layers, strict=True)]
    mask = random.random((batch, widths[-1]), np.float32).round()
    mutations = [0.1 * random.standard_normal((mutants, batch, width), np.float32) for width in widths[1:]]
    if tied:
        layers[len(layers) // 2 :] = [(None, bias) for _, bias in layers[len(layers) // 2 :]]
    first = (layers, optimizer.init(layers))
    if members > 1:
        first = jax.tree.map(lambda part: jnp.asarray(np.stack([part] * members)), first)
    return {"seconds": seconds_a_step(partial(run, first, data))}
