"""What goes with every long call: its device, its progress and its notes."""

import contextlib
import functools
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import _checks, _core, _exit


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
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in (
        __package__,
        "contextlib",
    ):
        frame, level = frame.f_back, level + 1
    text = note.removeprefix("Warning: ")
    warnings.warn(text, Note if text == note else DataWarning, stacklevel=level)


def _progress_of(keywords: Mapping[str, Any]) -> Callable[[str, int, int], object] | None:
    progress = keywords.get("progress")
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return progress if callable(progress) else _Bar() if _checks.switch("progress", progress) else None


@contextlib.contextmanager
def job(keywords: Mapping[str, Any]) -> Iterator[_core.Job]:
    """Its notes become warnings as it ends."""
    progress = _progress_of(keywords)

    def report(phase: str, done: int, total: int) -> None:
        _exit.halt_if_ending()
        if progress is not None:
            progress(phase, done, total)

    core = _core.Job(device_of(keywords), report)
    try:
        with _exit.working():
            yield core
    except Exception as error:
        # A warning that a filter turns into an exception would hide this one.
        for note in dict.fromkeys(core.notes()):
            error.add_note(note)
        raise
    finally:
        if isinstance(progress, _Bar):
            progress.draw("")
    for note in dict.fromkeys(core.notes()):
        warn(note)
