"""A convolutional network of evoae's in PyTorch and in JAX.

It reads a job as JSON from the file that is its second argument, and prints JSON.
The first argument is torch or jax for the time of a training step, or gradient.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Job = dict[str, Any]
Layer = dict[str, Any]
# The two libraries share the methods that are used here, but no type.
type Tensor = Any
Pads = list[tuple[int, int]]


def parameters(job: Job) -> list[np.ndarray]:
    """Each convolution's weights, as height x width x inputs x filters, and its bias."""
    flat, found = np.array(job["Params"], np.float32), []
    for layer in job["Layers"]:
        if layer["Op"] == "convolution":
            size, filters = layer["Settings"]["size"], layer["Settings"]["filters"]
            for shape in (size, size, layer["In"]["channels"], filters), (filters,):
                count = int(np.prod(shape))
                found.append(flat[:count].reshape(shape))
                flat = flat[count:]
    return found


def images(job: Job) -> np.ndarray:
    shape = job["Layers"][0]["In"]
    return np.array(job["Images"], np.float32).reshape(-1, shape["height"], shape["width"], shape["channels"])


def padding(layer: Layer) -> Pads:
    size, stride = layer["Settings"]["size"], layer["Settings"]["stride"]
    before = (size - stride) // 2
    return [
        (before, (layer["Out"][side] - 1) * stride + size - before - layer["In"][side]) for side in ("height", "width")
    ]


def run(
    job: Job, params: list[Tensor], x: Tensor, convolve: Callable[..., Tensor], silu: Callable[[Tensor], Tensor]
) -> Tensor:
    """Runs the layers on images whose channels come last."""
    values, weights = [x], iter(params)
    for layer in job["Layers"]:
        x, *others = (values[i + 1] for i in layer["From"])
        if layer["Op"] == "convolution":
            x = convolve(x, next(weights), next(weights), layer["Settings"]["stride"], padding(layer))
        elif layer["Op"] == "sum":
            x = x + others[0]
        else:
            (count, height, width, _), factor, out = x.shape, layer["Settings"]["factor"], layer["Out"]
            x = (
                x.reshape(count, height, width, factor, -1)
                .swapaxes(2, 3)
                .reshape(count, height * factor, width * factor, -1)
            )
            x = x[:, : out["height"], : out["width"]]
        values.append({"linear": lambda z: z, "silu": silu, "clip": lambda z: z.clip(0, 1)}[layer["Activation"]](x))
    return values[-1]


def step_seconds(step: Callable[[], object]) -> float:
    times = []
    for _ in range(12):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return min(times)


def torch_loss(job: Job) -> tuple[list[Tensor], Callable[[], Tensor]]:
    import torch
    from torch.nn import functional

    def convolve(x: Tensor, weights: Tensor, bias: Tensor, stride: int, pads: Pads) -> Tensor:
        x = x.permute(0, 3, 1, 2)
        if any(before != after for before, after in pads):
            x, pads = functional.pad(x, (*pads[1], *pads[0])), [(0, 0), (0, 0)]
        return functional.conv2d(x, weights, bias, stride, (pads[0][0], pads[1][0])).permute(0, 2, 3, 1)

    torch.set_num_threads(job["Threads"])
    params = [torch.tensor(p) for p in parameters(job)]
    params = [
        (p.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last) if p.ndim > 1 else p).requires_grad_()
        for p in params
    ]
    x = torch.tensor(images(job))
    return params, lambda: functional.mse_loss(
        run(job, params, x, convolve, functional.silu).float(), x, reduction="sum"
    )


def torch_gradient(job: Job) -> list[float]:
    params, loss = torch_loss(job)
    loss().backward()
    return [v for p in params for v in (p.grad.permute(2, 3, 1, 0) if p.ndim > 1 else p.grad).flatten().tolist()]


def torch_step(job: Job) -> dict[str, float]:
    import torch

    params, loss = torch_loss(job)
    optimiser, loss = torch.optim.AdamW(params, 1e-4, fused=True), torch.compile(loss) if job["Compile"] else loss

    def step(bfloat16: bool) -> None:
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            total = loss()
        total.backward()
        optimiser.step()

    return {"seconds": min(step_seconds(lambda: step(False)), step_seconds(lambda: step(True)))}


def jax_step(job: Job) -> dict[str, float]:
    import jax
    import jax.numpy as jnp
    import optax

    def convolve(x: Tensor, weights: Tensor, bias: Tensor, stride: int, pads: Pads) -> Tensor:
        return (
            jax.lax.conv_general_dilated(x, weights, (stride, stride), pads, dimension_numbers=("NHWC", "HWIO", "NHWC"))
            + bias
        )

    def seconds(precision: type) -> float:
        def loss(params: list[Tensor], x: Tensor) -> Tensor:
            return (
                (run(job, [p.astype(precision) for p in params], x.astype(precision), convolve, jax.nn.silu) - x) ** 2
            ).sum()

        @jax.jit
        def step(params: list[Tensor], state: optax.OptState, x: Tensor) -> object:
            updates, state = optimiser.update(jax.grad(loss)(params, x), state, params)
            return optax.apply_updates(params, updates), state

        state = optimiser.init(params)
        return step_seconds(lambda: jax.block_until_ready(step(params, state, x)))

    optimiser, params, x = optax.adamw(1e-4), [jnp.asarray(p) for p in parameters(job)], jnp.asarray(images(job))
    return {"seconds": min(seconds(jnp.float32), seconds(jnp.bfloat16))}


if __name__ == "__main__":
    JOBS: dict[str, Callable[[Job], object]] = {"torch": torch_step, "jax": jax_step, "gradient": torch_gradient}
    json.dump(JOBS[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text())), sys.stdout)
