"""A trained model of a table."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from . import _checks, _core, _jobs, _keywords
from ._frames import Source
from ._keywords import READING, RUNNING, documented
from ._results import Evaluation, Explanation, Report

Frame = TypeVar("Frame")


class Model:
    """What train() and load() give. It never changes, threads may share it, and it pickles."""

    def __init__(self, core: _core.Model) -> None:
        if not isinstance(core, _core.Model):
            raise TypeError("a Model comes from tanml.train or tanml.load")
        self._core = core

    def _job(self, keywords: dict[str, Any]) -> AbstractContextManager[_core.Job]:
        _keywords.check_known(keywords, READING, RUNNING)
        return _jobs.job(keywords)

    def _predict(
        self,
        frame: Any,
        horizon: int | None,
        quantiles: Sequence[float],
        level: float,
        fitted: bool,
        with_page: bool,
        keywords: dict[str, Any],
    ) -> tuple[Any, str]:
        if _checks.switch("fitted", fitted) and horizon is not None:
            raise _core.Error("fitted is for the known rows and horizon for those to come: give one")
        levels = _checks.each(_checks.share, "quantiles", quantiles)
        with self._job(keywords) as job:
            source = Source(frame, job, self._core.columns(), keywords)
            table = (
                source.table
                if horizon is None
                else source.table.continued(job, _checks.count("horizon", horizon, 1))
            )
            predicted, page = self._core.predict(
                job, table, _checks.number("level", level), levels, bool(fitted), with_page
            )
        if horizon is None and not fitted and len(predicted.sources()) == 0:
            _jobs.warn(
                "Warning: there is nothing to predict. Leave some targets empty, or give horizon or fitted."
            )
        return (source.own_rows if horizon is None else source.new_rows)(predicted), page

    @documented(READING, RUNNING)
    def predict(
        self,
        frame: Frame,
        *,
        horizon: int | None = None,
        quantiles: Sequence[float] = (),
        level: float = 0.9,
        fitted: bool = False,
        **keywords: Any,
    ) -> Frame:
        """Adapt to each task's rows that have a target, and predict those that lack it.

        The result is those rows of the frame, with `prediction`, and `lower` and `upper`, which hold the
        share `level` of values. Each of `quantiles` adds a column such as `quantile_0.1`. Classes get
        probabilities.

        With `horizon`, the rows are instead the next so many steps of each task. With `fitted`, they are the
        known rows, each predicted from the others, with a `residual`.
        """
        result: Frame = self._predict(frame, horizon, quantiles, level, fitted, False, keywords)[0]
        return result

    @documented(READING, RUNNING)
    def report(
        self,
        frame: Any,
        *,
        horizon: int | None = None,
        level: float = 0.9,
        fitted: bool = False,
        **keywords: Any,
    ) -> Report:
        """Draw what predict() gives, as a page."""
        return Report(self._predict(frame, horizon, (), level, fitted, True, keywords)[1])

    @documented(READING, RUNNING)
    def evaluate(
        self, frame: Any, *, known: Sequence[int] = (), seed: int = 0, **keywords: Any
    ) -> Evaluation:
        """Adapt to half of each task's rows and score the rest, beside baselines.

        That half is the earliest if there is an order, and is else drawn by `seed`. It also scores with each
        count of `known` rows.
        """
        counts = _checks.each(_checks.count, "known", known)
        with self._job(keywords) as job:
            source = Source(frame, job, self._core.columns(), keywords)
            return Evaluation(
                self._core.evaluate(job, source.table, _checks.count("seed", seed), counts), source.kind
            )

    @documented(READING, RUNNING)
    def explain(
        self, frame: Any, *, neighbours: int = 3, effects: bool = False, **keywords: Any
    ) -> Explanation:
        """Give each task's nearest training tasks and outlier score, and with `effects` each feature's."""
        options = _checks.count("neighbours", neighbours, 1, 1000), _checks.switch("effects", effects)
        with self._job(keywords) as job:
            source = Source(frame, job, self._core.columns(), keywords)
            return Explanation(self._core.explain(job, source.table, *options), source.kind)

    @documented(READING, RUNNING)
    def update(
        self,
        frame: Any,
        *,
        iterations: int | None = None,
        most_landmarks: int = 256,
        most_prototypes: int = 32,
        **keywords: Any,
    ) -> "Model":
        """Return a model that has also learned from these new tasks or later rows."""
        steps = None if iterations is None else _checks.count("iterations", iterations, 1)
        limits = (
            _checks.count("most_landmarks", most_landmarks),
            _checks.count("most_prototypes", most_prototypes, most=256),
        )
        with self._job(keywords) as job:
            source = Source(frame, job, self._core.columns(), keywords)
            return Model(self._core.update(job, source.table, steps, *limits))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that the command line reads. It is replaced whole or not at all."""
        _core.replace_file(_checks.path(path), self._core.to_bytes())

    @property
    def columns(self) -> dict[str, Any]:
        """The part that each column plays, by the keywords of train()."""
        own = self._core.columns()
        return {
            "task": own.task,
            "target": own.targets,
            "features": own.features,
            "order": own.order,
            "weight": own.weight,
        }

    @property
    def settings(self) -> dict[str, str]:
        """As the recipe completed them, in text."""
        return {name.replace("-", "_"): value for name, value in self._core.settings()}

    def __repr__(self) -> str:
        return self._core.describe().rstrip()

    def __getstate__(self) -> bytes:
        return self._core.to_bytes()

    def __setstate__(self, contents: bytes) -> None:
        self._core = _core.model_from_bytes(contents)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model of a table, which Model.save or the command line wrote."""
    return Model(_core.load(_checks.path(path)))
