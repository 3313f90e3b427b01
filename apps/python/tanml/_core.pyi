"""The C++ library, as apps/python/core binds it."""

import enum
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Result = tuple[str, str, str]

version: str

class Error(ValueError): ...

class ColumnKind(enum.Enum):
    number = 0
    date = 1
    category = 2

class TimeOrigin(enum.Enum):
    task = 0
    calendar = 1

class DecimalMark(enum.Enum):
    point = 0
    comma = 1

class DateOrder(enum.Enum):
    day_first = 0
    month_first = 1

class Settings:
    def set(self, name: str, value: str, /) -> None: ...

class Device: ...

class Job:
    def __init__(self, device: Device, progress: Callable[[str, int, int], object]) -> None: ...
    def notes(self) -> list[str]: ...

class Columns:
    task: str
    targets: list[str]
    features: list[str]
    order: str | None
    time_origin: TimeOrigin | None
    kinds: dict[str, ColumnKind]
    weight: str | None

class ReadOptions:
    decimal_mark: DecimalMark | None
    date_order: DateOrder | None
    missing: list[str] | None
    wide: bool

class Frame:
    def add(
        self, name: str, kind: ColumnKind, values: _Floats, texts: Sequence[str], zones: NDArray[np.int32], /
    ) -> None: ...
    def add_unreadable(self, name: str, type: str, /) -> None: ...

class FrameColumn:
    name: str
    kind: ColumnKind
    texts: list[str]
    def values(self) -> _Floats: ...
    def zones(self) -> NDArray[np.int32]: ...

class PredictedFrame:
    task_columns: list[str]
    cells: list[FrameColumn]
    added: list[FrameColumn]
    def sources(self) -> NDArray[np.int64]: ...

class Table:
    def is_wide(self) -> bool: ...
    def continued(self, job: Job, horizon: int, /) -> Table: ...

class Model:
    def predict(
        self,
        job: Job,
        table: Table,
        level: float,
        quantiles: Sequence[float],
        fitted: bool,
        with_page: bool,
        /,
    ) -> tuple[PredictedFrame, str]: ...
    def evaluate(self, job: Job, table: Table, seed: int, known: Sequence[int], /) -> _Result: ...
    def explain(self, job: Job, table: Table, neighbours: int, effects: bool, /) -> _Result: ...
    def update(
        self, job: Job, table: Table, iterations: int | None, most_landmarks: int, most_prototypes: int, /
    ) -> Model: ...
    def columns(self) -> Columns: ...
    def settings(self) -> list[tuple[str, str]]: ...
    def describe(self) -> str: ...
    def to_bytes(self) -> bytes: ...

class Adapter:
    def __init__(
        self,
        settings: Settings,
        inputs: int,
        classes: int,
        parameters: Mapping[str, _Floats],
        device: Device,
        /,
    ) -> None: ...
    def predict(
        self, x: Sequence[_Floats], y: Sequence[_Floats], query_x: Sequence[_Floats], /
    ) -> list[_Floats]: ...
    def adapt(self, x: Sequence[_Floats], y: Sequence[_Floats], /) -> list[_Floats]: ...
    def similarity(self, x: Sequence[_Floats], y: Sequence[_Floats], /) -> list[_Floats]: ...

class Optimizer:
    def ask(self, count: int, /) -> list[list[float]]: ...
    def weights(self) -> list[float]: ...
    def best(self) -> int | None: ...
    def outliers(self) -> list[int]: ...
    def tell_pending(self, point: Sequence[float], /) -> None: ...
    def tell(self, point: Sequence[float], value: float, /) -> None: ...

def setting_table() -> list[tuple[str, str, str, str]]: ...
def open_device(name: str, threads: int, /) -> Device: ...
def progress_line(done: int, total: int, seconds: float, status: str, /) -> str: ...
def same_name(a: str, b: str, /) -> bool: ...
def as_written(singles: NDArray[np.float32], /) -> _Floats: ...
def read_frame(job: Job, frame: Frame, columns: Columns, options: ReadOptions, /) -> Table: ...
def model_from_bytes(contents: bytes, /) -> Model: ...
def load(path: bytes, /) -> Model: ...
def replace_file(path: bytes, contents: bytes, /) -> None: ...
def train(job: Job, table: Table, settings: Settings, /) -> Model: ...
def backtest(
    job: Job,
    table: Table,
    settings: Settings,
    horizon: int,
    origins: int | None,
    quantiles: Sequence[float],
    unknown: Sequence[str],
    /,
) -> _Result: ...
def forecast(
    job: Job,
    table: Table,
    settings: Settings,
    horizon: int,
    origins: int | None,
    level: float,
    quantiles: Sequence[float],
    unknown: Sequence[str],
    /,
) -> tuple[Model, PredictedFrame, _Result | None, str]: ...
def compare(job: Job, table: Table, settings: Settings, folds: int, /) -> _Result: ...
def train_learner(
    job: Job,
    settings: Settings,
    inputs: int,
    classes: int,
    x: Sequence[_Floats],
    y: Sequence[_Floats],
    query_x: Sequence[_Floats],
    query_y: Sequence[_Floats],
    /,
) -> dict[str, _Floats]: ...
def make_optimizer(
    settings: Sequence[tuple[int, float, float]],
    maximize: bool,
    confidence_bound: bool,
    kappa: float,
    seed: int,
    experiments: Sequence[tuple[_Floats, _Floats]],
    threads: int,
    /,
) -> Optimizer: ...
