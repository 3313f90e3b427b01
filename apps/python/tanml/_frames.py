"""A user's frame on its way to the library, and results in a frame of the same kind."""

import contextlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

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


def _from_pandas(series: Any) -> Any:
    """What Arrow has no type for, such as periods or numbers among text, becomes a file's text."""
    with contextlib.suppress(pa.ArrowException, OverflowError, TypeError):
        array = pa.array(series, from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    texts = [str(value) for value in series]
    return pa.array(texts, pa.string(), mask=series.isna().to_numpy())


def _name_of(label: object) -> str:
    """A workbook's header may hold dates."""
    return str(label).removesuffix(" 00:00:00")


def to_arrow(frame: Any, index: Callable[[str], bool] = lambda name: False) -> Any:
    """Of a pandas index, it takes the levels whose names `index` wants."""
    if kind_of(frame) != "pandas":
        return pa.RecordBatchReader.from_stream(frame).read_all()
    levels = [
        name
        for name in frame.index.names
        if name is not None and name not in frame.columns and index(str(name))
    ]
    columns = [(name, frame.index.get_level_values(name).to_series()) for name in levels] + list(
        frame.items()
    )
    return pa.Table.from_arrays(
        [_from_pandas(series) for _, series in columns], [_name_of(name) for name, _ in columns]
    )


class Source:
    """A frame that has been read as a table."""

    def __init__(
        self, frame: Any, job: _core.Job, columns: _core.Columns, keywords: Mapping[str, Any]
    ) -> None:
        named = [
            columns.task,
            *columns.task.split(","),
            *columns.targets,
            *columns.features,
            columns.order,
            columns.weight,
        ]
        self.kind = kind_of(frame)
        self._frame = frame
        self._arrow = to_arrow(
            frame, lambda level: any(name and _core.same_name(name, level) for name in named)
        )
        cells = _core.Frame()
        for name, column in zip(self._arrow.column_names, self._arrow.columns, strict=True):
            _arrow.add_column(cells, name, column)
        self.table = _core.read_frame(job, cells, columns, _keywords.reading_of(keywords))
        self._targets = columns.targets

    def _place(self, name: str) -> int | None:
        """A column that is spelt exactly wins, as it does in reading."""
        names = [own.strip() for own in self._arrow.column_names]
        alike = [place for place, own in enumerate(names) if _core.same_name(own, name)]
        return names.index(name) if name in names else alike[0] if alike else None

    def _type(self, name: str) -> Any:
        place = self._place(name)
        return None if place is None else self._arrow.schema.field(place).type

    def _added(self, columns: Sequence[_core.FrameColumn]) -> dict[str, Any]:
        """A predicted class has the type of its target."""
        targets = {"prediction": self._targets[0]} | {f"prediction_{name}": name for name in self._targets}
        return {
            column.name: _arrow.array_of(
                column, self._type(targets[column.name]) if column.kind == _core.ColumnKind.category else None
            )
            for column in columns
        }

    def _take(self, rows: Any, places: Sequence[int]) -> Any:
        if self.kind == "polars":
            return self._frame[rows, list(places)]
        table = self._arrow.select(places)
        # Arrow cannot take from string views.
        fields = [
            own.with_type(pa.large_string()) if own.type == pa.string_view() else own for own in table.schema
        ]
        return of_kind(table.cast(pa.schema(fields)).take(rows), self.kind)

    def _joined(self, frame: Any, columns: Mapping[str, Any]) -> Any:
        if self.kind == "polars":
            return frame.hstack(of_kind(pa.table(columns), self.kind))
        for name, array in columns.items():
            if self.kind == "pandas":
                frame = frame.assign(**{name: array.to_pandas().array})
            else:
                frame = frame.append_column(name, array)
        return frame

    def own_rows(self, predicted: _core.PredictedFrame) -> Any:
        """The frame's rows that were predicted, with the predictions."""
        if self.table.is_wide():
            return self.new_rows(predicted)
        rows = predicted.sources()
        taken = (
            self._frame.iloc[rows]
            if self.kind == "pandas"
            else self._take(rows, range(self._arrow.num_columns))
        )
        return self._joined(taken, self._added(predicted.added))

    def new_rows(self, predicted: _core.PredictedFrame) -> Any:
        """Rows that the frame does not have: their task, features and target, with the predictions."""
        places = [place for name in predicted.task_columns if (place := self._place(name)) is not None]
        cells = {
            cell.name: _arrow.array_of(cell, self._type(cell.name))
            for cell in predicted.cells
            if cell.name not in predicted.task_columns
        }
        frame = self._joined(self._take(predicted.sources(), places), cells | self._added(predicted.added))
        if self.kind == "pandas":
            self._restore_pandas_types(frame)
        return frame

    def _restore_pandas_types(self, frame: Any) -> None:
        """Periods, categories and nullable numbers, where the values allow."""
        for name, dtype in self._frame.dtypes.items():
            if name in frame.columns and dtype.__class__.__module__.startswith("pandas"):
                with contextlib.suppress(TypeError, ValueError):
                    cast = frame[name].astype(dtype)
                    if cast.isna().equals(frame[name].isna()):
                        frame[name] = cast
