"""The GitHub workflows: the gate, its run on pull requests, and the daily check of production."""

from __future__ import annotations

from collections.abc import Iterator
from os.path import lexists
from pathlib import Path

from pbench_fixtures.scaffold.files import create, template
from pbench_fixtures.scaffold.origin import install_source

_FOLDER = Path(".github/workflows")
_GATE = _FOLDER / "pbench.yml"
_PULL_REQUEST = _FOLDER / "pbench-pull-request.yml"
_PRODUCTION = _FOLDER / "pbench-production.yml"
_PRODUCTION_SETTINGS = Path("pbench-production.ini")
# GitHub refuses to start a workflow that passes a secret which the called one does not declare.
_CALLER_NEEDS = ("workflow_call", "PB_API_KEY", "PB_JUDGE_KEY", "HF_TOKEN")


def add_workflows(*, pull_requests: bool, schedule: bool) -> Iterator[str]:
    """Adds the workflows that are missing, and says what it did and what is left to do."""
    templates = {_GATE: "workflow.yml"}
    if pull_requests:
        templates[_PULL_REQUEST] = "pull-request.yml"
    if schedule:
        templates[_PRODUCTION] = "production.yml"
        templates[_PRODUCTION_SETTINGS] = "production.ini"

    new = {path for path in templates if not lexists(path)}
    source = install_source()
    for path, name in templates.items():
        text = template(name).replace("@SOURCE@", source or "${{ vars.PBENCH_SOURCE }}")
        yield create(path, text.encode())

    if new & {_GATE, _PRODUCTION} and not source:
        yield "TO DO    For CI, set the repository variable PBENCH_SOURCE to a git URL of pbench."
    if pull_requests and (missing := _missing_from_gate()):
        yield (
            f"TO DO    {_PULL_REQUEST.name} calls {_GATE.name}, which lacks {', '.join(missing)}. "
            "Move that file away, and run this command again."
        )
    if _PRODUCTION in new:
        yield (
            "TO DO    Set the repository variables PB_PRODUCTION_BASE and PB_PRODUCTION_MODEL, "
            "and the secret PB_PRODUCTION_KEY."
        )
        yield (
            "TO DO    With the PB_API_ variables set to production, record and commit its "
            f"baseline: pytest -c {_PRODUCTION_SETTINGS} --snapshot-update"
        )
    top = next((f for f in (Path.cwd(), *Path.cwd().parents) if (f / ".git").exists()), Path.cwd())
    if new and top != Path.cwd():
        yield (
            f"TO DO    GitHub reads workflows only in {top / _FOLDER}. Move them there, "
            "and make their paths start from there."
        )


def _missing_from_gate() -> list[str]:
    """What the pull request's workflow needs, and an older or edited pbench.yml does not name."""
    text = _GATE.read_bytes() if _GATE.is_file() else b""
    return [name for name in _CALLER_NEEDS if name.encode() not in text]
