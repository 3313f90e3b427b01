"""Results that print as the command line's do, and show their reports in a notebook."""

import html
import json
import os
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from . import _checks, _core, _frames

Row = dict[str, Any]


class Report:
    """An HTML page that needs no other file, no script and no network. A notebook shows it."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page. The file is replaced whole or not at all."""
        _core.replace_file(_checks.path(path), self.html.encode())

    def __repr__(self) -> str:
        return "<tanml.Report: show it in a notebook, or call save()>"

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles cannot reach the notebook.
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return f'<iframe sandbox title="Report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class _Result:
    report: Report
    """The page that the command line's --report writes."""

    def __init__(self, result: tuple[str, str, str], kind: _frames.Kind) -> None:
        self._text, self._json, page = result
        self._kind = kind
        self.report = Report(page)

    def to_dict(self) -> dict[str, Any]:
        """What the command line prints with --json."""
        whole: dict[str, Any] = json.loads(self._json)
        return whole

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        return self.report._repr_html_()

    def _frame(self, rows_of: Callable[[Row], Iterable[Row]]) -> Any:
        whole = self.to_dict()
        rows = [
            {"target": own["target"]} | row for own in whole.get("targets", [whole]) for row in rows_of(own)
        ]
        names = dict.fromkeys(name for row in rows for name in row)
        return _frames.of_kind(
            pa.table({name: [row.get(name) for row in rows] for name in names}), self._kind
        )


def _methods(scores: Row, keys: Iterable[str] = ()) -> list[Row]:
    own = {key: scores[key] for key in keys}
    methods = {"model": scores["model"]} | scores.get("baselines", {})
    return [own | {"method": name} | measures for name, measures in methods.items()]


class Evaluation(_Result):
    """The scores of a model beside those of the baselines, from Model.evaluate or a back-test."""

    @property
    def scores(self) -> Any:
        """A frame with a row for the model and for each baseline."""
        return self._frame(_methods)

    def by(self, what: str) -> Any:
        """The same for each "task", count of "known" rows, step of the "horizon", or "origin"."""
        whole = self.to_dict()
        lists = {
            key.partition("_")[2]: key
            for key in whole.get("targets", [whole])[0]
            if key.startswith(("by_", "per_"))
        }
        if what not in lists:
            raise _core.Error(f"these scores are not by {what!r}, but by {', '.join(map(repr, lists))}")
        return self._frame(lambda own: (row for part in own[lists[what]] for row in _methods(part, [what])))


class Explanation(_Result):
    """How each task compares with those of training, and what each feature does."""

    @property
    def tasks(self) -> Any:
        """A frame with each task's outlier score, its nearest training tasks and their distances."""

        def row(task: Row) -> Row:
            nearest = task["nearest"]
            return task | {
                "nearest": [own["task"] for own in nearest],
                "distances": [own["distance"] for own in nearest],
            }

        return self._frame(lambda own: map(row, own["tasks"]))

    @property
    def effects(self) -> Any:
        """A frame with each feature's importance. to_dict() also has the predictions at each value."""
        if '"effects":' not in self._json:
            raise _core.Error("there are no effects: call explain with effects=True")
        keys = ["feature", "label", "importance", "without_rows"]
        return self._frame(lambda own: ({key: effect[key] for key in keys} for effect in own["effects"]))


class Comparison(_Result):
    """The algorithms and the baselines, cross-validated over tasks."""

    @property
    def ranking(self) -> Any:
        """A frame with a row for each method, the winner first, with 95 % intervals."""

        def row(method: Row) -> Row:
            flat: Row = {}
            for key, value in method.items():
                parts = value if isinstance(value, dict) else {"value": value}
                flat |= {
                    key if part == "value" else f"{key}_{part}": number for part, number in parts.items()
                }
            return flat

        return self._frame(lambda own: map(row, own["methods"]))
