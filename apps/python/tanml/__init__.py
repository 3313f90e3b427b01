"""Predictions and forecasts from a few rows, learned from many small related data sets.

>>> model = tanml.train(frame, task="shop", order="day", target="sales")
>>> model.predict(frame, horizon=14, quantiles=[0.1, 0.9])

A frame may be from pandas, Polars or PyArrow, or anything else with the Arrow C stream interface.
"""

from ._core import Error
from ._core import version as __version__
from ._jobs import DataWarning, Note
from ._learner import Learner, train_learner
from ._model import Model, load
from ._optimizer import Optimizer
from ._results import Comparison, Evaluation, Explanation, Report
from ._tables import Forecast, backtest, compare, forecast, train

__all__ = [
    "Comparison",
    "DataWarning",
    "Error",
    "Evaluation",
    "Explanation",
    "Forecast",
    "Learner",
    "Model",
    "Note",
    "Optimizer",
    "Report",
    "__version__",
    "backtest",
    "compare",
    "forecast",
    "load",
    "train",
    "train_learner",
]
