"""The commands that prepare a project for its first run."""

import textwrap
from argparse import Namespace
from itertools import chain

from pbench_fixtures.cli.arguments import FAILED, USAGE_ERROR
from pbench_fixtures.cli.console import show
from pbench_fixtures.core.text import count
from pbench_fixtures.doctor.checkup import checkup
from pbench_fixtures.plugin.project import find_layout
from pbench_fixtures.reports.terminal import Style
from pbench_fixtures.scaffold.project import set_up
from pbench_fixtures.scaffold.workflows import add_workflows

_STYLES: dict[str, Style] = {"ok": "", "FAIL": "red", "skip": "yellow"}
_NEXT = """
pytest now fails here until it has a baseline. Try it without a model:
  pytest --snapshot-update
  pytest

Then gate your own, with PB_API_BASE, PB_API_KEY and PB_API_MODEL set:
  pbench doctor --backend=api --snapshot-update
  pytest --backend=api -n 4 --snapshot-update
  git add baselines"""


def init(args: Namespace) -> None:
    """Configuration, examples and workflows for the repository in this folder."""
    layout = find_layout()
    # A project that comes back for another workflow may have deleted the examples on purpose.
    examples = not (layout.suites and (args.pull_requests or args.schedule))
    lines = chain(
        set_up(layout, examples=examples),
        add_workflows(pull_requests=args.pull_requests, schedule=args.schedule),
    )
    show((line, "yellow" if line.startswith("TO DO") else "") for line in lines)
    if examples:
        print(_NEXT)


def doctor(args: Namespace) -> int:
    """Would pytest, given the same options, get as far as a verdict?"""
    failed = []
    for finding in checkup(args.pytest_args):
        label = f"{finding.state:<6}{finding.subject:<10}"
        detail = textwrap.indent(finding.detail, " " * len(label)).lstrip()
        show([(label + detail, _STYLES[finding.state])])
        if finding.state == "FAIL":
            failed.append(finding.subject)
    if not failed:
        show([("No check failed.", "green")])
        return 0
    show([(f"{count(len(failed), 'check')} failed.", "red")])
    return USAGE_ERROR if "options" in failed else FAILED
