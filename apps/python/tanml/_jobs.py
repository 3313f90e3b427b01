"""What goes with every long call: its device, its progress and its notes."""

import functools
import sys
import time
import warnings
from collections.abc import Mapping
from typing import Any

from . import _checks, _core


class Note(UserWarning):
    """A remark on how a frame was read, or on what was learned or assumed."""


class DataWarning(UserWarning):
    """Something in the data that may make the results wrong."""


@functools.cache
def _open_device(name: str, threads: int) -> _core.Device:
    """A model keeps its compiled plans for each device, so calls must share them."""
    return _core.open_device(name, threads)


def device_of(keywords: Mapping[str, Any]) -> _core.Device:
    name = _checks.choice("device", keywords.get("device", "cpu"), ["cpu", "cuda"])
    return _open_device(name, _checks.count("threads", keywords.get("threads", 0), most=1024))


class _Bar:
    """A line on standard error that is redrawn in place. A short job shows none."""

    QUIET_SECONDS = 1

    def __init__(self) -> None:
        self.start = self.phase_start = time.monotonic()
        self.phase = ""
        self.done = 0
        self.width = 0

    def __call__(self, phase: str, done: int, total: int) -> None:
        now = time.monotonic()
        if phase != self.phase or done < self.done:
            self.phase_start = now
        self.phase, self.done = phase, done
        if now - self.start >= self.QUIET_SECONDS:
            self.draw(_core.progress_line(done if total else 0, max(total, 1), now - self.phase_start, phase))

    def draw(self, line: str) -> None:
        if line or self.width:
            print(f"\r{line:{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)


def warn(note: str) -> None:
    """At the line that called into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    text = note.removeprefix("Warning: ")
    warnings.warn(text, Note if text == note else DataWarning, stacklevel=level)


class Job:
    """A context whose notes become warnings as it ends."""

    def __init__(self, keywords: Mapping[str, Any]) -> None:
        progress = keywords.get("progress")
        if progress is None:
            progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        if not callable(progress):
            progress = _Bar() if _checks.switch("progress", progress) else None
        self._progress = progress
        self._core = _core.Job(device_of(keywords), progress)

    def __enter__(self) -> _core.Job:
        return self._core

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(self._progress, _Bar):
            self._progress.draw("")
        for note in dict.fromkeys(self._core.notes()):
            if error is None:
                warn(note)
            else:
                # A warning that a filter turns into an exception would hide the error.
                error.add_note(note)
