"""The meta-learning algorithms, on tasks that are NumPy arrays."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _core, _exit, _jobs, _keywords
from ._checks import Floats
from ._keywords import RUNNING, SETTINGS, documented

Tasks = ArrayLike | Sequence[ArrayLike]
_SETTINGS = {
    name: text
    for name, text in SETTINGS.items()
    if not text.startswith("default:") and name not in ("recipe", "batch", "landmarks", "validation")
}


_SETTINGS["algorithm"] = "maml, meta-sgd, generalized-meta-sgd, tanml, reptile, anil or imaml ['tanml']"


def _by_task(name: str, tasks: Any, count: int | None = None) -> list[Floats]:
    arrays = (
        [_checks.floats(name, task) for task in tasks]
        if isinstance(tasks, list | tuple)
        else list(np.atleast_1d(_checks.floats(name, tasks)))
    )
    if not arrays or len(arrays) != (count or len(arrays)):
        raise _core.Error(f"{name} has {len(arrays)} tasks, but needs {count or 'one or more'}")
    return arrays


def _inputs(name: str, tasks: Tasks, count: int | None = None) -> list[Floats]:
    arrays = _by_task(name, tasks, count)
    for array in arrays:
        if array.ndim != 2 or array.shape[1] == 0:
            raise _core.Error(f"{name} needs the shape (tasks, points, inputs), but a task has {array.shape}")
    return arrays


def _targets(name: str, tasks: Tasks, count: int, classes: int) -> list[Floats]:
    arrays = _by_task(name, tasks, count)
    for array in arrays:
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise _core.Error(f"{name} needs the shape (tasks, points), but a task has {array.shape}")
        if classes and not np.isin(array, np.arange(classes)).all():
            raise _core.Error(f"{name} must hold labels from 0 to {classes - 1}")
    if not classes:
        return [array.reshape(-1, 1) for array in arrays]
    return [(array.reshape(-1, 1) == np.arange(classes)).astype(np.float64) for array in arrays]


class Learner:
    """What train_learner() gives: a trained algorithm. Threads may share it, and it pickles.

    Each argument is an array whose first axis is the tasks, or a list with an array for each task.
    """

    def __init__(
        self, parameters: Mapping[str, Floats], inputs: int, classes: int, keywords: Mapping[str, Any]
    ) -> None:
        self._parameters = dict(parameters)
        self._inputs = inputs
        self._classes = classes
        self._keywords = {name: value for name, value in keywords.items() if name != "progress"}

    @property
    def parameters(self) -> dict[str, Floats]:
        """A copy of each that was learned, by names such as "theta0.0", "alpha.1" and "psi.2"."""
        return {name: value.copy() for name, value in self._parameters.items()}

    @functools.cached_property
    def _adapter(self) -> _core.Adapter:
        settings = _keywords.settings_of(self._keywords)
        return _core.Adapter(
            settings, self._inputs, self._classes, self._parameters, _jobs.device_of(self._keywords)
        )

    def _support(self, x: Tasks, y: Tasks) -> tuple[list[Floats], list[Floats]]:
        inputs = _inputs("x", x)
        return inputs, _targets("y", y, len(inputs), self._classes)

    def predict(self, x: Tasks, y: Tasks, query_x: Tasks) -> Any:
        """Adapt to each task's points, and predict at its query points.

        The result is (tasks, points), or logits of (tasks, points, classes). It is a list if query_x is.
        """
        support = self._support(x, y)
        with _exit.working():
            means = self._adapter.predict(*support, _inputs("query_x", query_x, len(support[0])))
        if not all(np.isfinite(mean).all() for mean in means):
            _jobs.warn("Warning: some predictions overflow. Standardise the points, or take smaller steps.")
        results = means if self._classes else [mean[:, 0] for mean in means]
        return results if isinstance(query_x, list | tuple) else np.stack(results)

    def adapt(self, x: Tasks, y: Tasks) -> list[Floats]:
        """Each task's own parameters: for each layer, a matrix with a row for each task."""
        with _exit.working():
            return self._adapter.adapt(*self._support(x, y))

    def similarity(self, x: Tasks, y: Tasks) -> list[Floats]:
        """TANML's kernel between these tasks and those of training: a matrix for each layer."""
        if "reference.0" not in self._parameters:
            raise _core.Error("only the algorithm tanml compares tasks")
        with _exit.working():
            return self._adapter.similarity(*self._support(x, y))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._keywords.items())
        count = sum(value.size for value in self._parameters.values())
        return f"<tanml.Learner({arguments}) with {count} parameters>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Learner, (self._parameters, self._inputs, self._classes, self._keywords)


@documented(RUNNING, _SETTINGS)
def train_learner(
    x: Tasks, y: Tasks, query_x: Tasks, query_y: Tasks, *, classes: int = 0, **keywords: Any
) -> Learner:
    """Meta-train an algorithm: each task adapts to (x, y), and is judged on (query_x, query_y).

    x is (tasks, points, inputs) and y is (tasks, points), or each is a list of arrays for tasks of unequal
    size. With `classes`, y holds labels from 0. Nothing is standardised, and the defaults are those of the
    TANML paper.
    """
    _keywords.check_known(keywords, RUNNING, _SETTINGS)
    classes = _checks.count("classes", classes, most=1000)
    if classes == 1:
        raise _core.Error("classes is 1, but must be 0 for numbers, or at least 2")
    support = _inputs("x", x)
    count, inputs = len(support), support[0].shape[1]
    arrays = (
        support,
        _targets("y", y, count, classes),
        _inputs("query_x", query_x, count),
        _targets("query_y", query_y, count, classes),
    )
    with _jobs.job(keywords) as job:
        parameters = _core.train_learner(job, _keywords.settings_of(keywords), inputs, classes, *arrays)
    return Learner(parameters, inputs, classes, keywords)
