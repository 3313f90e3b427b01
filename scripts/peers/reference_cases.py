#!/usr/bin/env python3
"""Prints tests/reference/algorithms.json: meta-gradients of some algorithms by JAX, in float64. Needs jax."""

import json
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree

jax.config.update("jax_enable_x64", True)

Array = Any
Layers = list[Array]
Tree = dict[str, Any]
WIDTHS = (2, 3, 3)
RATE = 0.01


def affine(layer: Array, x: Array) -> Array:
    """A layer is its (outputs, inputs) weights, row by row, and then its biases."""
    outputs = layer.size // (x.shape[1] + 1)
    return x @ layer[:-outputs].reshape(outputs, -1).T + layer[-outputs:]


def features(theta: Layers, x: Array) -> Array:
    for layer in theta[:-1]:
        x = jnp.tanh(affine(layer, x))
    return x


def network(theta: Layers, x: Array) -> Array:
    return affine(theta[-1], features(theta, x))


def point_loss(outputs: Array, y: Array) -> Array:
    if y.ndim == 1:
        return -jax.nn.log_softmax(outputs)[jnp.arange(y.size), y].mean()
    return ((outputs - y) ** 2).sum(axis=1).mean()


def loss(theta: Layers, points: Tree) -> Array:
    return point_loss(network(theta, points["x"]), points["y"])


def gradient_steps(theta: Layers, rates: list[Any], steps: int, support: Tree) -> Layers:
    for _ in range(steps):
        theta = [
            t - rate * g for t, rate, g in zip(theta, rates, jax.grad(loss)(theta, support), strict=True)
        ]
    return theta


def secant_steps(f: Callable[[Array], Array], x: Array, options: Tree) -> Array:
    size = options["alpha"]
    for _ in range(options["steps"]):
        move = -size * jax.grad(f)(x)
        if f(x + move) > f(x) + 1e-6 * abs(f(x)):
            size /= 2
            continue
        change = jax.grad(f)(x + move) - jax.grad(f)(x)
        if move @ change > 0:
            size = min(move @ change / (change @ change), 1 / options["lambda"])
        x = x + move
    return x


def implicit_maml(theta0: Layers, options: Tree, task: Tree) -> tuple[Layers, Layers]:
    """θ, and the meta-gradient. An "exact" case uses Newton's method and a dense solve."""
    start, unravel = ravel_pytree(theta0)

    def inner(x: Array) -> Array:
        return loss(unravel(x), task["support"]) + options["lambda"] / 2 * ((x - start) ** 2).sum()

    x = start
    if options["exact"]:
        for _ in range(8):
            x = x - jnp.linalg.solve(jax.hessian(inner)(x), jax.grad(inner)(x))
    else:
        x = secant_steps(inner, start, options)
    hessian = jax.hessian(inner)(x)
    slope = ravel_pytree(jax.grad(loss)(unravel(x), task["query"]))[0]
    if options["exact"]:
        solution = jnp.linalg.solve(hessian, slope)
    else:
        solution = jax.scipy.sparse.linalg.cg(hessian, slope, tol=0, maxiter=options["cg_steps"])[0]
    return unravel(x), unravel(options["lambda"] * solution)


def adapt(parameters: Tree, options: Tree, task: Tree) -> tuple[Layers, Array]:
    """θ, and its predictions for the query."""
    name, theta, support, x = options["name"], parameters["theta0"], task["support"], task["query"]["x"]
    if name == "protonet":
        known = features(theta, support["x"])
        means = jnp.stack([known[support["y"] == label].mean(axis=0) for label in np.unique(support["y"])])
        return theta, -jnp.exp(parameters["scale"]) * ((features(theta, x)[:, None] - means) ** 2).sum(axis=2)
    if name == "imaml":
        theta = implicit_maml(theta, options, task)[0]
    elif name == "meta_sgd":
        theta = gradient_steps(theta, parameters["alpha"], options["steps"], support)
    else:
        rates = [0 if name == "anil" else options["alpha"]] * (len(theta) - 1) + [options["alpha"]]
        theta = gradient_steps(theta, rates, options["steps"], support)
    return theta, network(theta, x)


def objective_and_gradient(parameters: Tree, options: Tree, task: Tree) -> tuple[Array, Tree]:
    def query_loss(own: Tree) -> Array:
        return point_loss(adapt(own, options, task)[1], task["query"]["y"])

    if options["name"] == "imaml":
        return query_loss(parameters), {"theta0": implicit_maml(parameters["theta0"], options, task)[1]}
    if options["name"] == "reptile":
        gaps = [a - b for a, b in zip(parameters["theta0"], adapt(parameters, options, task)[0], strict=True)]
        distance = sum((gap**2).sum() for gap in gaps) / (2 * options["alpha"])
        return query_loss(parameters) + distance, {"theta0": [gap / options["alpha"] for gap in gaps]}
    value, gradient = jax.value_and_grad(query_loss)(parameters)
    return value, gradient


def over_tasks(parameters: Tree, options: Tree, tasks: list[Tree]) -> Any:
    return jax.tree.map(
        lambda *parts: sum(parts), *(objective_and_gradient(parameters, options, t) for t in tasks)
    )


def after_adam(parameters: Tree, options: Tree, tasks: list[Tree], steps: int) -> Any:
    x, unravel = ravel_pytree(parameters)
    first = second = jnp.zeros_like(x)
    for step in range(1, steps + 1):
        g = ravel_pytree(over_tasks(unravel(x), options, tasks)[1])[0]
        first, second = 0.9 * first + 0.1 * g, 0.999 * second + 0.001 * g**2
        x = x - RATE * first / (1 - 0.9**step) / (jnp.sqrt(second / (1 - 0.999**step)) + 1e-8)
    return unravel(x)


def make_case(seed: int, name: str, options: Tree, classes: int = 0) -> Tree:
    random = np.random.default_rng(seed)
    widths = [*WIDTHS, max(classes, 1)]

    def normal(*shape: int) -> Array:
        return random.normal(size=shape).round(3)

    def points(count: int) -> Tree:
        return {
            "x": normal(count, widths[0]),
            "y": np.arange(count) % classes if classes else normal(count, 1),
        }

    parameters: Tree = {"theta0": [normal((a + 1) * b) / 2 for a, b in zip(widths, widths[1:], strict=False)]}
    if options["name"] == "meta_sgd":
        parameters["alpha"] = [
            random.uniform(0.01, 0.1, layer.size).round(3) for layer in parameters["theta0"]
        ]
    if options["name"] == "protonet":
        parameters["scale"] = np.array(0.5)
    *tasks, new_task = ({"support": points(count), "query": points(3)} for count in (4, 5, 3, 5))
    objective, gradient = over_tasks(parameters, options, tasks)
    theta, predictions = adapt(parameters, options, new_task)
    return {
        "name": name,
        "model": {"widths": widths, "activation": "tanh", "bias": True},
        "loss": "cross_entropy" if classes else "squared_error",
        "reduction": "mean",
        "algorithm": options,
        "parameters": parameters,
        "tasks": tasks,
        "new_task": new_task,
        "learning_rate": dict.fromkeys(parameters, RATE),
        "expected": {
            "objective": objective,
            "gradient": gradient,
            "new_task_parameters": theta,
            "new_task_predictions": predictions,
            "parameters_after_3_adam_steps": after_adam(parameters, options, tasks, 3),
        },
    }


def main() -> None:
    cut_short = {"name": "imaml", "alpha": 0.4, "steps": 4, "lambda": 4, "cg_steps": 3, "exact": False}
    exact = {"name": "imaml", "alpha": 0.02, "steps": 14, "lambda": 30, "cg_steps": 8, "exact": True}
    cases = [
        make_case(1, "reptile", {"name": "reptile", "alpha": 0.1, "steps": 3}),
        make_case(2, "anil_classes", {"name": "anil", "alpha": 0.3, "steps": 2}, classes=3),
        make_case(3, "imaml_cut_short", cut_short),
        make_case(4, "imaml_exact", exact),
        make_case(5, "protonet", {"name": "protonet"}, classes=3),
        make_case(6, "meta_sgd_3_steps", {"name": "meta_sgd", "steps": 3}),
    ]
    print(
        "[\n" + ",\n".join(json.dumps(case, default=lambda array: array.tolist()) for case in cases) + "\n]"
    )


if __name__ == "__main__":
    main()
