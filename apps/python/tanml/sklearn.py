"""scikit-learn estimators, which take the task and order columns in X.

A fitted estimator keeps its training rows: a task that it has seen is predicted from them, and a new one from
what tasks have in common. add_rows() gives it the first rows of new tasks.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from . import _checks, _core, _frames, _keywords, _tables

__all__ = ["TanmlClassifier", "TanmlRegressor"]

Column = str | int
_TARGET = "tanml target"
_ROW = "tanml row"
_PARAMETERS = (
    {"task": "", "order": ""} | _keywords.COLUMNS | _keywords.READING | _keywords.RUNNING | _keywords.SETTINGS
)


def _table_of(X: Any, named: Sequence[str]) -> Any:
    """The columns of an array are named by their numbers."""
    if hasattr(X, "columns") or hasattr(X, "__arrow_c_stream__"):
        frame = _frames.AnyFrame(X, _frames.naming(named))
        return pa.Table.from_arrays([frame.column(place) for place in range(len(frame.names))], frame.names)
    array = np.asarray(X)
    if array.ndim != 2:
        raise _core.Error(f"X must have two dimensions, but has the shape {array.shape}")
    return pa.table({str(place): pa.array(column, from_pandas=True) for place, column in enumerate(array.T)})


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self, task: Column | Sequence[Column] = 0, order: Column | None = None, **keywords: Any
    ) -> None:
        """`task` and `order` are columns of X: by name or by number. The rest are tanml.train's."""
        self.task = task
        self.order = order
        self.set_params(**keywords)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in _PARAMETERS}

    def set_params(self, **params: Any) -> Self:
        _keywords.check_known(params, _PARAMETERS)
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _encoded(self, y: NDArray[Any]) -> Any:
        return pa.array(y.astype(np.float64), from_pandas=True)

    def _rows(self, X: Any, y: ArrayLike | None, reset: bool = False) -> Any:
        table = _table_of(X, [*_checks.each(_checks.column, "task", self.task), str(self.order)])
        validate_data(self, X, reset=reset, skip_check_array=True)
        if y is None:
            return table.append_column(_TARGET, pa.nulls(table.num_rows))
        targets = column_or_1d(y, warn=True)
        check_consistent_length(range(table.num_rows), targets)
        return table.append_column(_TARGET, self._encoded(targets))

    def _fit(self, X: Any, y: ArrayLike) -> Self:
        if y is None:
            raise _core.Error("fit requires y to be passed, but the target y is None")
        self.rows_ = self._rows(X, y, reset=True)
        names = self.rows_.column_names[:-1]

        def named(keyword: str, column: object) -> str:
            name = _checks.column(keyword, column)
            is_place = not isinstance(column, str) and name not in names and 0 <= int(name) < len(names)
            return names[int(name)] if is_place else name

        roles: dict[str, Any] = {
            "task": _checks.each(named, "task", self.task),
            "order": None if self.order is None else named("order", self.order),
        }
        self.model_ = _tables.train(self.rows_, target=_TARGET, **self.get_params() | roles)
        return self

    def _with_rows(self, rows: Any) -> Any:
        try:
            return pa.concat_tables(
                [self.rows_, rows.rename_columns(self.rows_.column_names)], promote_options="permissive"
            )
        except pa.ArrowException as error:
            raise _core.Error(
                f"the columns of X are not of the types that they had in fit: {error}"
            ) from None

    def add_rows(self, X: Any, y: ArrayLike) -> Self:
        """Keep more known rows to predict from, such as the first few of a new task. Nothing is trained."""
        check_is_fitted(self)
        self.rows_ = self._with_rows(self._rows(X, y))
        return self

    def _predicted(self, X: Any, **options: Any) -> Any:
        check_is_fitted(self)
        options |= {
            name: value
            for name, value in self.get_params().items()
            if name in _keywords.READING | _keywords.RUNNING
        }
        rows = self._with_rows(self._rows(X, None))
        # The kept rows come first, and some of them may lack a target too.
        numbers = np.arange(rows.num_rows) - self.rows_.num_rows
        predicted = self.model_.predict(rows.append_column(_ROW, pa.array(numbers)), **options)
        asked = np.array(predicted[_ROW]) >= 0
        if asked.sum() != (numbers >= 0).sum():
            raise _core.Error("X has a row in which every value is missing")
        return predicted.filter(asked)


class TanmlRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts a number. After fit(), `model_` is the tanml.Model."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train on the tasks in X, and keep their rows."""
        return self._fit(X, y)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The mean for each row."""
        return np.array(self._predicted(X)["prediction"])

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """For each row, the lower and upper bound that hold this share of values."""
        predicted = self._predicted(X, level=level)
        if "lower" not in predicted.column_names:
            raise _core.Error("the paper's recipe predicts only a mean")
        return np.column_stack([predicted["lower"], predicted["upper"]])


class TanmlClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Predicts a class. After fit(), `model_` is the tanml.Model, whose "class 0" is `classes_[0]`."""

    def _encoded(self, y: NDArray[Any]) -> Any:
        if not np.isin(y, self.classes_).all():
            raise _core.Error("y has a class that it did not have in fit")
        return pa.array([f"class {place}" for place in np.searchsorted(self.classes_, y)], pa.string())

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Train on the tasks in X, and keep their rows."""
        check_classification_targets(y)
        self.classes_ = np.unique(np.asarray(y))
        return self._fit(X, y)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        predicted = self._predicted(X)
        return np.column_stack(
            [predicted[f"probability_class {place}"] for place in range(len(self.classes_))]
        )

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        chances = self.predict_proba(X)
        classes: NDArray[Any] = self.classes_[chances.argmax(1)]
        return classes
