"""The files of a gated repository, and where they go in one that exists already."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatch
from glob import glob
from os.path import lexists
from pathlib import Path

from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.plugin.project import Layout
from pbench_fixtures.scaffold import example
from pbench_fixtures.scaffold.configuration import add_suite
from pbench_fixtures.scaffold.files import create, template

_FOLDER = "perception_tests"
_TEST_NAMES = ("test_perception_example.py", "perception_example_test.py")
_IGNORED = ".pbench/"


def set_up(layout: Layout, *, examples: bool) -> Iterator[str]:
    """Sets up the current folder, and says what it did and what is left to do."""
    if layout.root != Path.cwd():
        raise UsageError(
            f"pytest takes {layout.root} for the root of this project. Run pbench init there or, "
            "to make this folder a project of its own, create an empty pytest.ini in it first."
        )
    if examples:
        folder = _folder(layout)
        yield from _suite(layout, folder)
        yield from _python_test(layout, folder)
    yield _ignore(Path(".gitignore"))


def _folder(layout: Layout) -> Path:
    """Inside `testpaths`, where there are any, or pytest would not find the test."""
    searched = [Path(path) for path in layout.testpaths if Path(path).is_dir()]
    inside = [path for path in searched if path.resolve().is_relative_to(layout.root)]
    if _FOLDER in layout.testpaths or not inside:
        return Path(_FOLDER)
    return inside[0].resolve().relative_to(layout.root) / _FOLDER


def _suite(layout: Layout, folder: Path) -> Iterator[str]:
    files = {folder / name: data for name, data in example.suite_files().items()}
    suite = folder / example.SUITE
    if lexists(suite):
        yield f"kept     {suite}"
    elif taken := [path for path in files if lexists(path) and path.read_bytes() != files[path]]:
        raise UsageError(f"{taken[0]} is in the way of the example's picture. Move it first.")
    else:
        for path in sorted(files, key=lambda path: path == suite):
            create(path, files[path])
        yield f"created  {suite}, with {len(files) - 1} pictures"
    yield add_suite(layout, suite.as_posix())


def _python_test(layout: Layout, folder: Path) -> Iterator[str]:
    names = [n for n in _TEST_NAMES if any(fnmatch(n, each) for each in layout.python_files)]
    path = folder / (names or _TEST_NAMES)[0]
    if not lexists(path):
        create(folder / example.TEST_PICTURE, example.sign("STOP", "#c81818"))
    yield create(path, template("test.py.txt").encode())
    # As pytest expands them.
    found = [p for each in layout.testpaths for p in glob(each, recursive=True)]  # noqa: PTH207
    searched = [Path(each).resolve() for each in found]
    if not names or (searched and not any(path.resolve().is_relative_to(s) for s in searched)):
        yield f"TO DO    pytest will not find {path}. Change testpaths or python_files."


def _ignore(path: Path) -> str:
    before = path.read_bytes() if path.exists() else b""
    if _IGNORED.strip("/").encode() in {line.strip(b"/ ") for line in before.splitlines()}:
        return f"kept     {path}"
    with path.open("a", encoding="utf-8", newline="\r\n" if b"\r\n" in before else "\n") as file:
        file.write("\n" * bool(before and not before.endswith(b"\n")))
        file.write(f"# pbench's runs and cache. Its baselines are to be committed.\n{_IGNORED}\n")
    return f"added    {_IGNORED} to {path}"
