"""Reads templates, and writes a file only where there is none."""

from __future__ import annotations

from importlib import resources
from os.path import lexists
from pathlib import Path


def template(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")


def create(path: Path, data: bytes) -> str:
    """Writes the file unless it exists, and says which."""
    if lexists(path):
        return f"kept     {path}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(data)
    return f"created  {path}"
