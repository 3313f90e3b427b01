"""A user's frame on its way to the library, and results in a frame of the same kind."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from . import _arrow, _core, _keywords

Kind = Literal["pandas", "polars", "pyarrow"]


def kind_of(frame: object) -> Kind:
    """A library that has not been imported cannot have made the frame."""
    for kind in ("pandas", "polars"):
        if kind in sys.modules and isinstance(frame, sys.modules[kind].DataFrame):
            return kind
    if hasattr(frame, "__arrow_c_stream__") and (
        hasattr(frame, "schema") or hasattr(frame, "columns") or not hasattr(frame, "__len__")
    ):
        return "pyarrow"
    hint = ": call its collect() first" if hasattr(frame, "collect") else ""
    raise TypeError(
        f"a data frame from pandas, Polars or PyArrow is needed, not a {type(frame).__name__}{hint}"
    )


def of_kind(table: Any, kind: Kind) -> Any:
    if kind == "polars":
        import polars

        return polars.DataFrame(table)
    return table.to_pandas() if kind == "pandas" else table


def _taken(column: Any, rows: Any) -> Any:
    try:
        return column.take(rows)
    except pa.ArrowNotImplementedError:
        # Views and run-end encoding can only be sliced.
        runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
        return pa.chunked_array(
            [chunk for run in runs if len(run) for chunk in column.slice(run[0], len(run)).chunks],
            column.type,
        )


class AnyFrame:
    """A frame of any kind. The levels of a pandas index that `is_named` wants count as columns."""

    def __init__(self, frame: Any, is_named: Callable[[str], bool]) -> None:
        self.kind = kind_of(frame)
        self._frame = pa.RecordBatchReader.from_stream(frame).read_all() if self.kind == "pyarrow" else frame
        if self.kind != "pandas":
            self.names: list[str] = self._frame.columns if self.kind == "polars" else self._frame.column_names
            return
        from . import _pandas

        levels = [
            name
            for name in frame.index.names
            if name is not None and name not in frame.columns and is_named(str(name))
        ]
        self._series = [frame.index.get_level_values(name).to_series(name=name) for name in levels] + [
            series for _, series in frame.items()
        ]
        self.names = [_pandas.name_of(series.name) for series in self._series]

    def column(self, place: int) -> Any:
        """As one Arrow array with no encoding."""
        if self.kind == "pandas":
            from . import _pandas

            array = _pandas.to_array(self._series[place])
            return _arrow.decoded(array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array]))
        if self.kind == "polars":
            return _arrow.decoded(
                pa.RecordBatchReader.from_stream(self._frame[:, [place]]).read_all().column(0)
            )
        return _arrow.decoded(self._frame.column(place))

    def take(self, rows: Any, places: Sequence[int] | None = None) -> Any:
        """Whole rows keep their index. Those of only some columns get a new one."""
        if self.kind == "pandas" and places is None:
            return self._frame.iloc[rows].copy()
        places = range(len(self.names)) if places is None else places
        if self.kind == "pandas":
            return sys.modules["pandas"].concat(
                [self._series[place].iloc[rows].reset_index(drop=True) for place in places], axis=1
            )
        if self.kind == "polars":
            return self._frame[rows, list(places)]
        table = self._frame.select(places)
        return pa.Table.from_arrays([_taken(column, rows) for column in table.columns], schema=table.schema)

    def append(self, frame: Any, name: str, array: Any, like: int | None, keeps_label: bool) -> Any:
        """Adds a column to what `take` gave. In pandas it has the type, and maybe the label, of `like`."""
        if self.kind == "polars":
            return frame.hstack(of_kind(pa.table({name: array}), self.kind))
        if self.kind == "pyarrow":
            return frame.append_column(name, array)
        from . import _pandas

        values, label = array.to_pandas(), name
        if like is not None:
            values = _pandas.as_type(values, self._series[like].dtype)
            label = self._series[like].name if keeps_label else name
        frame[label] = values.array
        return frame


def naming(names: Sequence[str | None]) -> Callable[[str], bool]:
    """Whether a column has one of the names, in any spelling."""
    return lambda own: any(name and _core.same_name(name, own) for name in names)


class Source:
    """A frame that has been read as a table."""

    def __init__(
        self, frame: Any, job: _core.Job, columns: _core.Columns, keywords: Mapping[str, Any]
    ) -> None:
        is_named = naming(
            [
                columns.task,
                *columns.task.split(","),
                *columns.targets,
                *columns.features,
                columns.order,
                columns.weight,
            ]
        )
        self._frame = AnyFrame(frame, is_named)
        self.kind = self._frame.kind
        self._targets = columns.targets
        self._arrays: dict[int, Any] = {}
        # A frame without the target may be wide.
        needs_all = not columns.features or self._place(columns.targets[0]) is None
        cells = _core.Frame()
        for place, name in enumerate(self._frame.names):
            if needs_all or is_named(name):
                self._add(cells, place, name)
            else:
                cells.add_unreadable(name, "unused")
        self.table = _core.read_frame(job, cells, columns, _keywords.reading_of(keywords))

    def _add(self, cells: _core.Frame, place: int, name: str) -> None:
        try:
            self._arrays[place] = self._frame.column(place)
            _arrow.add_column(cells, name, self._arrays[place])
        except (pa.ArrowException, UnicodeError) as error:
            raise _core.Error(f'frame: column "{name}" cannot be read: {error}') from None

    def _place(self, name: str) -> int | None:
        """A column that is spelt exactly wins, as it does in reading."""
        names = [own.strip() for own in self._frame.names]
        alike = [place for place, own in enumerate(names) if _core.same_name(own, name)]
        return names.index(name) if name in names else alike[0] if alike else None

    def _with_column(self, frame: Any, column: _core.FrameColumn, like: str | None) -> Any:
        place = None if like is None else self._place(like)
        array = _arrow.array_of(column, None if place is None else self._arrays[place])
        return self._frame.append(frame, column.name, array, place, keeps_label=like == column.name)

    def _with_predictions(self, frame: Any, predicted: _core.PredictedFrame) -> Any:
        """A predicted class has the type of its target."""
        targets = {"prediction": self._targets[0]} | {f"prediction_{name}": name for name in self._targets}
        for column in predicted.added:
            frame = self._with_column(
                frame, column, targets[column.name] if column.kind == _core.ColumnKind.category else None
            )
        return frame

    def own_rows(self, predicted: _core.PredictedFrame) -> Any:
        """The frame's rows that were predicted, with the predictions."""
        if self.table.is_wide():
            return self.new_rows(predicted)
        return self._with_predictions(self._frame.take(predicted.sources()), predicted)

    def new_rows(self, predicted: _core.PredictedFrame) -> Any:
        """Rows that the frame does not have: their task, features and target, with the predictions."""
        places = [place for name in predicted.task_columns if (place := self._place(name)) is not None]
        frame = self._frame.take(predicted.sources(), places)
        for cell in predicted.cells:
            if cell.name not in predicted.task_columns:
                frame = self._with_column(frame, cell, cell.name)
        return self._with_predictions(frame, predicted)
