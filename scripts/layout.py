#!/usr/bin/env python3
"""Checks how the C++ files of the repository in the current folder are arranged, and who includes whom."""

import graphlib
import itertools
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# The folders of meta/src. Each may use itself and those before it.
LAYERS = ("io", "table", "data", "learner", "training", "history", "ensemble", "models", "evaluation")
MOST_SOURCES = 16

COUNTED_SUFFIXES = {".cpp", ".hpp"}
READ_SUFFIXES = COUNTED_SUFFIXES | {".h", ".inc", ".cu", ".cuh"}

# A macro that names a file counts as well, since `#include MACRO` may follow.
INCLUDE = re.compile(r'^[ \t]*#\s*(?:include\w*|define\s+\w+)\s*["<]([^">\n]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Include:
    """Both paths start at the top of the repository."""

    source: Path
    line: int
    header: Path

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.header}"


def is_private(file: Path) -> bool:
    return file.parts[1:2] == ("src",)


class Tree:
    def __init__(self, root: Path, files: list[Path]) -> None:
        self.root = root.resolve()
        self.files = sorted(file for file in files if file.suffix in READ_SUFFIXES and (root / file).exists())
        self.by_real_path = {self.root / file: file for file in self.files}
        tops = sorted({Path(file.parts[0]) for file in self.files})
        self.public_folders = [top / "include" for top in tops]
        self.other_folders = [Path(), *tops, *(top / "src" for top in tops)]

    def find(self, source: Path, spelling: str) -> list[Path]:
        """The files that an include may mean: none if it is somebody else's header."""
        top = Path(source.parts[0])
        # The tests of a library see its private headers.
        library = Path(source.parts[1]) if top == Path("tests") else top
        for folder in (source.parent, top, library / "src", *self.public_folders, *self.other_folders):
            if found := self.by_real_path.get((self.root / folder / spelling).resolve()):
                return [found]
        # The build may add any folder to the search path.
        ending = tuple(part for part in Path(spelling).parts if part != "..")
        return [file for file in self.files if file.parts[-len(ending) :] == ending]

    def includes(self) -> Iterator[Include]:
        for source in self.files:
            text = (self.root / source).read_text(errors="replace")
            for match in INCLUDE.finditer(text):
                line = text.count("\n", 0, match.start()) + 1
                yield from (Include(source, line, header) for header in self.find(source, match[1]))


def private_headers(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        top, library = include.source.parts[0], include.header.parts[0]
        is_public = include.source.parts[1:2] == ("include",)
        if is_private(include.header) and top != "tests" and (top != library or is_public):
            yield f"{include}, which is private to {library}/src"


def circles(includes: list[Include]) -> Iterator[str]:
    uses: dict[Path, dict[Path, list[Include]]] = defaultdict(dict)
    for include in includes:
        if include.source.parent != include.header.parent:
            uses[include.source.parent].setdefault(include.header.parent, []).append(include)
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            steps = [uses[user][used] for user, used in itertools.pairwise(reversed(error.args[1]))]
        yield "Folders include each other in a circle:" + "".join(f"\n  {step[0]}" for step in steps)
        # The step with the fewest includes is the likely mistake. Without it, any other circle shows.
        weakest = min(steps, key=len)[0]
        del uses[weakest.source.parent][weakest.header.parent]


def layer(file: Path) -> str | None:
    return file.parts[2] if file.is_relative_to("meta/src") else None


def layers(files: list[Path], includes: list[Include]) -> Iterator[str]:
    for name in sorted({name for file in files if (name := layer(file)) and name not in LAYERS}):
        yield f"meta/src/{name} is not one of the layers: {', '.join(LAYERS)}"
    for include in includes:
        user, used = layer(include.source), layer(include.header)
        if user in LAYERS and used in LAYERS and LAYERS.index(used) > LAYERS.index(user):
            yield f"{include}, but {used} comes after {user}"


def crowded_folders(files: list[Path]) -> Iterator[str]:
    for folder, count in Counter(file.parent for file in files if file.suffix in COUNTED_SUFFIXES).items():
        if count > MOST_SOURCES:
            yield f"{folder} has {count} source files, and may have {MOST_SOURCES}"


def main() -> int:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, stdout=subprocess.PIPE, text=True, check=True).stdout.split("\0")
    tree = Tree(Path(), [Path(name) for name in set(names)])
    includes = list(tree.includes())
    faults = [
        *private_headers(includes),
        *circles(includes),
        *layers(tree.files, includes),
        *crowded_folders(tree.files),
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
