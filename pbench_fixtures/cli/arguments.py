"""Every command and its arguments. Each names its function, which is imported only if it runs."""

import argparse
from pathlib import Path
from typing import NoReturn, get_args

from pbench_fixtures.config.options import BY_NAME, JUDGE_OPTIONS
from pbench_fixtures.core.results import JudgeMode
from pbench_fixtures.core.settings import MediaSettings
from pbench_fixtures.core.text import printable
from pbench_fixtures.core.version import __version__

# As pytest's.
FAILED, INTERRUPTED, USAGE_ERROR = 1, 2, 4

DRAFT_MAX_TOKENS = 8192
DRAFT_CONCURRENCY = 4
# Under pytest's names, which the backends' error messages use.
_DRAFT_OPTIONS = {
    "model_option": "an option of the local models, such as device=cpu",
    "max_image_side": f"shrink larger images (default {MediaSettings.max_side}; 0 keeps the size)",
    "max_tokens": f"the cap on a reply (default {DRAFT_MAX_TOKENS})",
    "concurrency": f"requests in flight (default {DRAFT_CONCURRENCY})",
    "timeout": "how long to wait for one reply",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse's own code, 2, would mean "interrupted".
        self.exit(USAGE_ERROR, f"{self.format_usage()}{self.prog}: {printable(message)}\n")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pbench", description="Tools around the gate. To run the gate itself, use pytest."
    )
    parser.add_argument("--version", action="version", version=f"pbench {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(function: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(function.partition(":")[2], help=summary, description=summary)
        added.set_defaults(function=function)
        return added

    init = command("project:init", "set up a repository with an example suite and a workflow")
    init.epilog = "It only adds: a file or a setting that exists is kept."
    init.add_argument(
        "--pull-requests",
        action="store_true",
        help="add a workflow that gates each pull request, and posts the summary as a comment",
    )
    init.add_argument(
        "--schedule",
        action="store_true",
        help="add a workflow that checks each day that production serves the same model",
    )

    doctor = command(
        "project:doctor", "check the endpoint, judge, suites and baseline before money is spent"
    )
    doctor.usage = "%(prog)s [PYTEST OPTIONS]"
    doctor.epilog = "Give it what you would give pytest: pbench doctor --backend=api"
    doctor.set_defaults(pytest_args=[])

    add = command("runs:compare", "gate runs, baselines or logs against another").add_argument
    add("old", metavar="OLD", help="a run, a baseline, or another harness's per-item log")
    add("new", metavar="NEW", nargs="+", help="the same, once for each candidate")
    for name in ("gate", "alpha", "tolerance", "max_drift", "max_error_rate"):
        add(BY_NAME[name].flag, metavar=BY_NAME[name].metavar, help="as for pytest")
    for name in ("gate_by", "require"):
        add(
            BY_NAME[name].flag, action="append", metavar=BY_NAME[name].metavar, help="as for pytest"
        )
    add("--suite", action="append", default=[], metavar="NAME", help="only this suite; repeatable")
    add("--score", metavar="FIELD", help="the field of a log that holds the score, from 0 to 1")
    add("--category", metavar="FIELD", help="the field of a log that holds the category")
    for better in ("higher", "lower"):
        purpose = f"a log's score in which {better} is better; repeatable"
        add(f"--{better}-is-better", action="append", default=[], metavar="FIELD", help=purpose)
    add("--out", type=Path, metavar="FOLDER", help="write the artifacts here")

    accept = command("runs:accept", "make a finished run the baseline")
    add = accept.add_argument
    add("run", type=Path, metavar="RUN", help="a run's folder")
    add(
        "--pb-baseline",
        metavar="NAME|FOLDER",
        help="where to write (default: the name that the run was compared with)",
    )
    add = accept.add_mutually_exclusive_group().add_argument
    for mode, purpose in {
        "new-only": "only add the items that the baseline lacks",
        "scores-only": "keep the baseline's replies, with the scores that this run gave them",
        "shrink": "also drop the baseline's items that this run lacks",
    }.items():
        add(f"--{mode}", action="store_const", dest="mode", const=mode, help=purpose)
    accept.set_defaults(mode="replace")

    add = command("runs:report", "render a run's reports again").add_argument
    add("run", type=Path, metavar="RUN", help="a run's folder")

    add = command("runs:history", "show a baseline's scores over its git history").add_argument
    add("baseline", nargs="?", metavar="NAME|FOLDER", help="default: every one in baselines/")

    add = command("runs:merge", "join the shards of a run and gate the whole").add_argument
    add("runs", type=Path, nargs="+", metavar="RUN", help="each shard's folder")
    add("--out", type=Path, metavar="FOLDER", help="default: a new folder in .pbench/runs")

    add = command(
        "runs:plan", "say what drop the gate can detect, and how many items a smaller one needs"
    ).add_argument
    add("baseline", metavar="BASELINE", help="a baseline's name, folder or file, or a run")
    add("second", nargs="?", metavar="SECOND", help="another run of that model, to measure noise")
    add("--drop", type=float, metavar="POINTS", help="the drop that you want to detect")
    for name in ("alpha", "tolerance"):
        add(BY_NAME[name].flag, metavar=BY_NAME[name].metavar, help="as for pytest")

    add = command("audit:audit", "measure a judge against replies with known verdicts").add_argument
    add("file", type=Path, metavar="FILE", help="rows of question, answer, prediction, correct")
    add("--pb-judge", "--judge", choices=get_args(JudgeMode), default="rule")
    for option in JUDGE_OPTIONS:
        add(option.flag, action="append", metavar=option.metavar, help=option.help)
    add(
        "--pb-cache",
        type=Path,
        default=Path(".pbench/cache"),
        metavar="FOLDER",
        help="where the reader's and the LLM's verdicts are kept (default .pbench/cache)",
    )
    add("--disagreements", action="store_true", help="list every false credit and miss")

    for name in ("compare", "report", "merge", "audit"):
        add = commands.choices[name].add_argument
        add("--pb-verdicts", type=Path, metavar="FILE", help=BY_NAME["verdicts"].help)

    export = command("export:export", "write a Perception Test run as a challenge submission")
    add = export.add_argument
    add("run", type=Path, metavar="RUN", help="a run's folder")
    add("--out", type=Path, required=True, metavar="FILE", help="the JSON to write")
    add("--suite", metavar="NAME", help="which task, if the run has several")

    for name in ("compare", "report", "merge"):
        add = commands.choices[name].add_argument
        add("-v", "--verbose", action="store_true", help="show the table of every category")

    _add_author_steps(command("author:author", "turn a folder of images into a rubric suite"))
    return parser


def _add_author_steps(author: argparse.ArgumentParser) -> None:
    steps = author.add_subparsers(required=True, metavar="STEP")
    for name, purpose in {
        "draft": "have models write captions and rubrics for the images that lack them",
        "review": "serve a page on which to accept, edit or reject each item",
        "build": "write suite.jsonl again, after an edit to draft.yaml",
    }.items():
        step = steps.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        step.set_defaults(function=f"author:{name}")
        if name != "draft":
            step.add_argument("out", type=Path, metavar="FOLDER", help="holds draft.yaml")

    add = steps.choices["draft"].add_argument
    add("images", type=Path, metavar="IMAGES", help="a folder of images")
    add("--out", type=Path, required=True, metavar="FOLDER", help="for the draft and the suite")
    add(
        "--model",
        action="append",
        required=True,
        metavar="NAME[@PREFIX|@local]",
        help="repeatable; at PB_API_BASE, at PREFIX_BASE with PREFIX_KEY, or a transformers model",
    )
    add("--references", type=Path, metavar="FILE", help="rows of image and caption to start from")
    add(
        "--pool",
        type=Path,
        action="append",
        default=[],
        metavar="RUN|FILE",
        help="repeatable; more captions by models, whose errors become Easy-Wrong rubrics",
    )
    for name, purpose in _DRAFT_OPTIONS.items():
        add(BY_NAME[name].flag, action="append", metavar=BY_NAME[name].metavar, help=purpose)
