"""The jobs that train on a frame."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Generic

from . import _checks, _core, _jobs, _keywords
from ._frames import Source
from ._keywords import COLUMNS, READING, RUNNING, SETTINGS, documented
from ._model import Frame, Model
from ._results import Comparison, Evaluation, Report

Names = str | Sequence[str]
_ALL = COLUMNS, READING, RUNNING, SETTINGS


def _prepare(
    task: Names, target: Names, order: str | None, keywords: dict[str, Any]
) -> tuple[_core.Columns, _core.Settings]:
    _keywords.check_known(keywords, *_ALL)
    return _keywords.columns_of(task, target, order, keywords), _keywords.settings_of(keywords)


@documented(*_ALL)
def train(frame: Any, *, task: Names, target: Names, order: str | None = None, **keywords: Any) -> Model:
    """Learn from many tasks how to predict from a few rows of one.

    The frame has a row for each observation. `task` names the column that says whose a row is, or several.
    `target` names what to predict; text means classes. `order` names a column of numbers or dates that says
    when.
    """
    columns, settings = _prepare(task, target, order, keywords)
    with _jobs.job(keywords) as job:
        return Model(_core.train(job, Source(frame, job, columns, keywords).table, settings))


@documented(*_ALL)
def backtest(
    frame: Any,
    *,
    task: Names,
    target: Names,
    order: str,
    horizon: int,
    origins: int | None = None,
    quantiles: Sequence[float] = (),
    unknown: Names = (),
    **keywords: Any,
) -> Evaluation:
    """Score forecasts of `horizon` rows from several points in the past, beside baselines.

    There are 3 `origins`, or as many as fit. `quantiles` are those to score. `unknown` names the features
    that would not be known ahead.
    """
    columns, settings = _prepare(task, target, order, keywords)
    options = (
        _checks.count("horizon", horizon, 1),
        None if origins is None else _checks.count("origins", origins, 1),
        _checks.each(_checks.share, "quantiles", quantiles),
        _checks.each(_checks.column, "unknown", unknown),
    )
    with _jobs.job(keywords) as job:
        source = Source(frame, job, columns, keywords)
        return Evaluation(_core.backtest(job, source.table, settings, *options), source.kind)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Forecast(Generic[Frame]):
    """What forecast() gives. A notebook shows its report."""

    frame: Frame
    """The next steps of each task, as Model.predict gives them."""
    model: Model
    backtest: Evaluation | None
    """None if the tasks are too short, or there were to be no origins."""
    report: Report

    def __repr__(self) -> str:
        return f"{self.frame!r}\n\n{self.backtest or 'There is no back-test.'}"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


@documented(*_ALL)
def forecast(
    frame: Frame,
    *,
    task: Names,
    target: Names,
    order: str,
    horizon: int,
    origins: int | None = None,
    quantiles: Sequence[float] = (),
    level: float = 0.9,
    unknown: Names = (),
    **keywords: Any,
) -> Forecast[Frame]:
    """Train, back-test, and predict the next `horizon` steps of each task.

    `quantiles` and `level` are as in Model.predict, and `origins` and `unknown` as in backtest(). With 0
    origins there is no back-test.
    """
    columns, settings = _prepare(task, target, order, keywords)
    options = (
        _checks.count("horizon", horizon, 1),
        None if origins is None else _checks.count("origins", origins),
        _checks.number("level", level),
        _checks.each(_checks.share, "quantiles", quantiles),
        _checks.each(_checks.column, "unknown", unknown),
    )
    with _jobs.job(keywords) as job:
        source = Source(frame, job, columns, keywords)
        model, predicted, scores, page = _core.forecast(job, source.table, settings, *options)
    return Forecast(
        source.new_rows(predicted),
        Model(model),
        Evaluation(scores, source.kind) if scores else None,
        Report(page),
    )


@documented(*_ALL)
def compare(
    frame: Any, *, task: Names, target: Names, order: str | None = None, folds: int = 5, **keywords: Any
) -> Comparison:
    """Cross-validate the algorithms and the baselines over `folds` parts of the tasks, and rank them."""
    columns, settings = _prepare(task, target, order, keywords)
    parts = _checks.count("folds", folds, 2, 100)
    with _jobs.job(keywords) as job:
        source = Source(frame, job, columns, keywords)
        return Comparison(_core.compare(job, source.table, settings, parts), source.kind)
