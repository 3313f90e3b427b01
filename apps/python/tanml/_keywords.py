"""The keywords that many functions share: the columns, how to read them, the settings, and where to run."""

import difflib
import enum
import numbers
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from . import _checks, _core

Function = TypeVar("Function", bound=Callable[..., Any])
Choice = TypeVar("Choice", bound=enum.Enum)

COLUMNS = {
    "features": "The columns to predict from [all others]",
    "categorical": "Columns whose values are names, though they look like numbers",
    "classify": "True if the targets are classes, though they look like numbers",
    "weight": "A column that says how much each row counts, from 0 up",
    "time_origin": "Where time counts from: 'task' or 'calendar' ['task' for dates, 'calendar' for numbers]",
}
READING = {
    "wide": "True if there is a column for each period: order and target name the two columns that they make",
    "missing": "The texts and numbers that mean missing, in place of 'NA' and the like",
    "decimal": "'point' or 'comma', if text such as '1,234' leaves it open",
    "date_order": "'day-first' or 'month-first', if text such as '01/02/2024' leaves it open",
}
RUNNING = {
    "device": "'cpu' or 'cuda' ['cpu']",
    "threads": "The most CPU threads; 0 uses every core that it may [0]",
    "progress": "True or False for a bar, or a function of (phase, done, total) [a bar, if it shows]",
}
SETTINGS = {
    name.replace("-", "_"): f"{text} ({value.replace('|', ', ') or 'True or False'})"
    for name, value, heading, text in _core.setting_table()
    if heading != "Images"
}


def documented(*groups: Mapping[str, str]) -> Callable[[Function], Function]:
    """Lists the further keywords that a function takes at the end of its docstring."""

    def add(function: Function) -> Function:
        lines = [
            textwrap.fill(f"{name}: {text}", 100, initial_indent="    ", subsequent_indent="        ")
            for group in groups
            for name, text in group.items()
        ]
        first, _, rest = (function.__doc__ or "").partition("\n")
        function.__doc__ = "\n".join([first, textwrap.dedent(rest).rstrip(), "", "Further keywords:", *lines])
        return function

    return add


def check_known(keywords: Iterable[str], *groups: Mapping[str, str]) -> None:
    known = [name for group in groups for name in group]
    for name in keywords:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            raise TypeError(
                f"there is no keyword {name!r} here" + (f": did you mean {close[0]!r}?" if close else "")
            )


def _member(kind: type[Choice], name: str, keywords: Mapping[str, Any]) -> Choice | None:
    members = {member.name.replace("_", "-"): member for member in kind}
    return None if keywords.get(name) is None else members[_checks.choice(name, keywords[name], members)]


def columns_of(task: object, target: object, order: object, keywords: Mapping[str, Any]) -> _core.Columns:
    def names(keyword: str, value: object) -> list[str]:
        return _checks.each(_checks.column, keyword, value)

    columns = _core.Columns()
    columns.task = ",".join(names("task", task))
    columns.targets = names("target", target)
    if not columns.task or not columns.targets:
        raise _core.Error("task and target must each name a column")
    columns.features = names("features", keywords.get("features"))
    if order is not None:
        columns.order = _checks.column("order", order)
    if keywords.get("features") is not None and not columns.features:
        # To the library, no features mean all.
        if columns.order is None:
            raise _core.Error("features is empty and there is no order, so there is nothing to predict from")
        columns.features = [columns.order]
    if keywords.get("weight") is not None:
        columns.weight = _checks.column("weight", keywords["weight"])
    if origin := _member(_core.TimeOrigin, "time_origin", keywords):
        columns.time_origin = origin
    classes = columns.targets if _checks.switch("classify", keywords.get("classify", False)) else []
    columns.kinds = dict.fromkeys(
        names("categorical", keywords.get("categorical")) + classes, _core.ColumnKind.category
    )
    return columns


def reading_of(keywords: Mapping[str, Any]) -> _core.ReadOptions:
    options = _core.ReadOptions()
    options.wide = _checks.switch("wide", keywords.get("wide", False))
    if keywords.get("missing") is not None:
        options.missing = _checks.each(_text, "missing", keywords["missing"])
    if mark := _member(_core.DecimalMark, "decimal", keywords):
        options.decimal_mark = mark
    if order := _member(_core.DateOrder, "date_order", keywords):
        options.date_order = order
    return options


def _text(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if not isinstance(value, str | numbers.Real):
        raise _checks.wrong_type(name, "text, a number or a list of those", value)
    return str(value)


def settings_of(keywords: Mapping[str, Any]) -> _core.Settings:
    """A setting that is None is left to the recipe."""
    settings = _core.Settings()
    for name, value in keywords.items():
        if name in SETTINGS and value is not None:
            text = ",".join(_checks.each(_text, name, value)) or "none"
            try:
                settings.set(name.replace("_", "-"), text)
            except _core.Error as error:
                raise _core.Error(f"{name}: {error}") from None
    return settings
