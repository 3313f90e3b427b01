"""Time one full meta-training iteration (objective, meta-gradient, Adam) in JAX or PyTorch, float32.

    peer_bench.py jax|torch [SHAPE[:ALGORITHM] ...] [--inputs FOLDER]

Prints one JSON line per workload: the best of five timed blocks, compile time apart. The whole JAX loop is
one compiled lax.scan; PyTorch uses torch.func.vmap. Both use the cheapest algebra known for each kernel.
With --inputs, the numbers are those that `tanml-bench --export FOLDER` wrote.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Array = Any
Parameters = dict[str, list[Array]]
# Does a block of iterations, and returns the objective that each started from.
Block = Callable[[], list[float]]


class Shape(NamedTuple):
    widths: list[int]
    tasks: int
    points: int  # In the support set, and again in the query set.
    bias: bool = True
    classes: bool = False
    tanh: bool = False
    steps: int = 1
    # Of 3 x 3 convolutions with stride 2 on 28 x 28 images, which then precede a linear layer.
    filters: tuple[int, ...] = ()
    head: bool = False


SHAPES = {
    "linear": Shape([16, 1], 64, 4, bias=False),
    "sine": Shape([1, 8, 8, 1], 256, 4),
    "icu": Shape([1, 8, 8, 1], 100, 24),
    "sine-wide": Shape([1, 40, 40, 1], 256, 10),
    "omniglot": Shape([4096, 8, 8, 5], 50, 5, classes=True),
    "width-5": Shape([1, 5, 5, 1], 100, 10),
    "width-13": Shape([1, 13, 13, 1], 100, 10),
    "width-64": Shape([1, 64, 64, 1], 100, 10),
    "tanh": Shape([1, 8, 8, 1], 100, 10, tanh=True),
    "tasks-37": Shape([1, 8, 8, 1], 37, 10),
    "tasks-1000": Shape([1, 8, 8, 1], 1000, 10),
    "tasks-16384": Shape([1, 8, 8, 1], 16384, 10),
    "steps-5": Shape([1, 8, 8, 1], 100, 10, steps=5),
    "head": Shape([1, 8, 8, 1], 100, 24, head=True),
    "conv": Shape([784, 5], 32, 5, classes=True, filters=(32, 32, 32, 32)),
}
MAIN_SHAPES = list(SHAPES)[:5]
ALGORITHMS = ["maml", "meta_sgd", "tanml_cosine", "tanml_gaussian"]
SLOW_SHAPES = ("omniglot", "sine-wide", "width-64", "tasks-1000", "tasks-16384", "head", "conv")


def random_inputs(shape: Shape, algorithm: str) -> tuple[Parameters, list[Array]]:
    widths, tasks, n = shape.widths, shape.tasks, shape.points
    rng = np.random.default_rng(0)

    def points() -> list[Array]:
        x = rng.uniform(-1, 1, (tasks, n, widths[0]))
        if shape.classes:
            y = np.eye(widths[-1])[rng.integers(widths[-1], size=(tasks, n))]
        else:
            y = np.sin(x[..., :1]) * rng.random((tasks, 1, 1))
        return [x.astype("f4"), y.astype("f4")]

    layers = [(a, (a + shape.bias) * b) for a, b in zip(widths, widths[1:], strict=False)]
    if shape.filters:
        layers = [(9 * a, (9 * a + 2) * b) for a, b in zip((1, *shape.filters), shape.filters, strict=False)]
        layers.append((4 * shape.filters[-1], (4 * shape.filters[-1] + 1) * widths[-1]))
    theta = [(rng.uniform(-1, 1, size) / inputs**0.5).astype("f4") for inputs, size in layers]
    params = {"theta0": theta}
    if algorithm == "meta_sgd":
        params["alpha"] = [np.full_like(t, 0.01) for t in theta]
    if algorithm.startswith("tanml"):
        params["psi"] = [
            (rng.normal(size=(tasks, len(t))) * 0.3 / (tasks * a) ** 0.5).astype("f4")
            for t, (a, _) in zip(theta, layers, strict=True)
        ]
    if shape.head:
        from head import initial_parameters

        params |= initial_parameters(widths[-2])
    return params, points() + points()


def overwrite(params: Parameters, data: list[Array], path: Path) -> None:
    arrays = [array for group in sorted(params) for array in params[group]] + data
    if path.stat().st_size != sum(array.nbytes for array in arrays):
        sys.exit(f"{path}: the size is not that of this workload")
    with path.open("rb") as file:
        for array in arrays:
            array[...] = np.fromfile(file, "f4", array.size).reshape(array.shape)


class Library(NamedTuple):
    xp: Any
    grad: Any
    vmap: Any
    relu: Any
    log_softmax: Any
    # Takes (n, height, width, channels) and (3, 3, channels, filters).
    convolve: Callable[[Array, Array], Array]


def make_objective(library: Library, shape: Shape, algorithm: str) -> Callable[..., Array]:
    xp, grad, vmap, relu, log_softmax, convolve = library
    widths = [4 * shape.filters[-1], shape.widths[-1]] if shape.filters else shape.widths
    activation = xp.tanh if shape.tanh else relu

    def features(theta: list[Array], x: Array) -> Array:
        x = x.reshape(-1, 28, 28, 1)
        for t, n in zip(theta, shape.filters, strict=False):
            x = convolve(x, t[: -2 * n].reshape(3, 3, -1, n))
            x = x * ((x * x).mean((1, 2, 3)) + 1e-5)[:, None, None, None] ** -0.5
            x = relu(x * t[-2 * n : -n] + t[-n:])
        return x.reshape(len(x), -1)

    def forward(theta: list[Array], x: Array) -> tuple[Array, Array]:
        """The inputs of the last layer, and its outputs."""
        if shape.filters:
            theta, x = theta[-1:], features(theta, x)
        for layer, t in enumerate(theta):
            hidden = activation(x) if layer > 0 else x
            n = widths[layer] * widths[layer + 1]
            x = hidden @ t[:n].reshape(widths[layer + 1], widths[layer]).T
            x = x + t[n:] if shape.bias else x
        return hidden, x

    def loss(theta: list[Array], x: Array, y: Array) -> Array:
        x = forward(theta, x)[1]
        return -(log_softmax(x) * y).sum(1).mean() if shape.classes else ((x - y) ** 2).mean()

    def kernel_times(theta0: Array, g: Array, psi: Array) -> Array:
        if algorithm == "tanml_gaussian":
            square = (g * g).sum(1)
            return xp.exp((2 * g @ g.T - square[:, None] - square[None]) / 0.5) @ psi
        shared = theta0 @ theta0
        scale = (shared + (g * g).sum(1))[:, None] ** -0.5
        scaled = psi * scale
        product = g @ (g.T @ scaled) if g.shape[1] < shape.tasks else (g @ g.T) @ scaled
        return (product + shared * scaled.sum(0)) * scale

    def objective(p: Parameters, xs: Array, ys: Array, xq: Array, yq: Array) -> Array:
        if shape.head:
            from head import Head

            head = Head(p)
            rows, targets, ys = xp.concatenate([xs, xq], 1), xp.concatenate([ys, yq], 1), head.warp(ys)
        g = vmap(grad(loss), (None, 0, 0))(p["theta0"], xs, ys)
        penalty = 0.0
        if "psi" in p:
            theta = [kernel_times(*a) for a in zip(p["theta0"], g, p["psi"], strict=True)]
            penalty = 0.1 * sum((a * b).sum() for a, b in zip(theta, p["psi"], strict=True))
        else:
            alpha = p.get("alpha", [0.01] * len(g))
            theta = [t - a * d for t, a, d in zip(p["theta0"], alpha, g, strict=True)]
            for _ in range(shape.steps - 1 if algorithm == "maml" else 0):
                theta = [t - 0.01 * d for t, d in zip(theta, vmap(grad(loss))(theta, xs, ys), strict=True)]
        if shape.head:
            adapted = vmap(forward)(theta, rows)[1]
            return vmap(head.loss)(rows, targets, *forward(p["theta0"], rows), adapted).sum() + penalty
        return vmap(loss)(theta, xq, yq).sum() + penalty

    return objective


def jax_block(name: str, algorithm: str, params: Parameters, data: list[Array]) -> Block:
    import jax
    import jax.numpy as jnp

    params, data = jax.tree.map(jnp.asarray, (params, data))

    def convolve(x: Array, w: Array) -> Array:
        # With weights for each task, this is quicker on a CPU than lax's grouped convolution.
        side = x.shape[1]
        x = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
        taps = [x[:, i : i + side : 2, j : j + side : 2] for i in range(3) for j in range(3)]
        return jnp.concatenate(taps, -1) @ w.reshape(-1, w.shape[-1])

    library = Library(jnp, jax.grad, jax.vmap, jax.nn.relu, jax.nn.log_softmax, convolve)
    objective = make_objective(library, SHAPES[name], algorithm)
    # On a GPU, a short block would time the dispatch.
    iterations = 5 if name in SLOW_SHAPES and jax.default_backend() == "cpu" else 200

    def run(params: Parameters, data: list[Array]) -> Any:
        def step(state: Any, i: Array) -> Any:
            p, m, v = state
            value, g = jax.value_and_grad(objective)(p, *data)
            m = jax.tree.map(lambda a, b: 0.9 * a + 0.1 * b, m, g)
            v = jax.tree.map(lambda a, b: 0.999 * a + 0.001 * b * b, v, g)
            p = jax.tree.map(
                lambda a, b, c: a - 1e-5 * b / (1 - 0.9**i) / (jnp.sqrt(c / (1 - 0.999**i)) + 1e-8), p, m, v
            )
            return (p, m, v), value

        zeros = jax.tree.map(jnp.zeros_like, params)
        return jax.lax.scan(step, (params, zeros, zeros), jnp.arange(1.0, iterations + 1))

    compiled = jax.jit(run)
    return lambda: list(np.asarray(compiled(params, data)[1]).tolist())


def torch_block(name: str, algorithm: str, params: Parameters, data: list[Array]) -> Block:
    import torch

    torch.set_flush_denormal(True)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    params = {k: [torch.tensor(a, device=device, requires_grad=True) for a in v] for k, v in params.items()}
    data = [torch.tensor(a, device=device) for a in data]

    def convolve(x: Array, w: Array) -> Array:
        maps = torch.nn.functional.conv2d(x.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1), stride=2, padding=1)
        return maps.permute(0, 2, 3, 1)

    library = Library(
        torch, torch.func.grad, torch.func.vmap, torch.relu, lambda a: a.log_softmax(-1), convolve
    )
    objective = make_objective(library, SHAPES[name], algorithm)
    adam = torch.optim.Adam([a for v in params.values() for a in v], lr=1e-5, fused=True)

    def run() -> list[float]:
        values = []
        for _ in range(5 if name in SLOW_SHAPES else 30):
            adam.zero_grad()
            value = objective(params, *data)
            value.backward()
            adam.step()
            values.append(value.detach())
        return [value.item() for value in values]

    return run


def timed(block: Block) -> tuple[float, list[float]]:
    start = time.perf_counter()
    values = block()
    seconds = time.perf_counter() - start
    if not np.isfinite(values[-1]):
        sys.exit("the objective is not finite, so the timing would mean nothing")
    return seconds, values


def peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", choices=["jax", "torch"])
    parser.add_argument("workloads", nargs="*", default=MAIN_SHAPES)
    parser.add_argument("--inputs", type=Path)
    options = parser.parse_args()
    for workload in options.workloads:
        name, _, only = workload.partition(":")
        if name not in SHAPES or only not in ["", *ALGORITHMS]:
            parser.error(f"there is no workload {workload}")
        if SHAPES[name].head and options.peer != "jax":
            parser.error("the head is written only for JAX")
        for algorithm in [only] if only else ALGORITHMS:
            params, data = random_inputs(SHAPES[name], algorithm)
            if options.inputs:
                overwrite(params, data, options.inputs / f"{name}.{algorithm}.f32")
            block = {"jax": jax_block, "torch": torch_block}[options.peer](name, algorithm, params, data)
            first, values = timed(block)
            best = min(timed(block)[0] for _ in range(5))
            row = {
                "peer": options.peer,
                "shape": name,
                "algorithm": algorithm,
                "us_per_iteration": round(best / len(values) * 1e6, 1),
                "compile_s": round(max(first - best, 0), 2),
                "objectives": [values[0], values[4]],
                "peak_mb": peak_megabytes(),
            }
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
