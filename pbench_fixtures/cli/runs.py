"""The commands that work on stored runs and baselines."""

import uuid
from argparse import Namespace
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from pbench_fixtures.cli.arguments import FAILED
from pbench_fixtures.cli.console import show
from pbench_fixtures.config.configure import slug
from pbench_fixtures.config.options import BY_NAME
from pbench_fixtures.config.rules import gate_rules
from pbench_fixtures.config.values import from_arguments
from pbench_fixtures.core.comparison import Comparison
from pbench_fixtures.core.errors import UsageError
from pbench_fixtures.core.results import GateRules
from pbench_fixtures.gate.compare import compare as gate
from pbench_fixtures.gate.ranking import rank
from pbench_fixtures.offline import acceptance, output, shards, sizing, sources, trends
from pbench_fixtures.offline.corrections import corrected
from pbench_fixtures.offline.logs.directions import refuse_unknown_names
from pbench_fixtures.offline.logs.rows import LogOptions
from pbench_fixtures.offline.pairing import against
from pbench_fixtures.offline.sources import Source, open_source
from pbench_fixtures.plugin.project import RULES, find_layout
from pbench_fixtures.reports.artifacts import write_reports
from pbench_fixtures.reports.candidates import candidates
from pbench_fixtures.reports.messages import gate_message
from pbench_fixtures.reports.terminal import summary
from pbench_fixtures.store.history import read_history
from pbench_fixtures.store.runs import read_run, read_run_baselines


def compare(args: Namespace) -> int:
    """The gate, on runs, baselines and logs that exist already."""
    folders = _out_folders(args.out, args.new) if args.out else []
    for folder in folders:
        inputs = [place for label in (args.old, *args.new) for place in sources.places(label)]
        output.clear(folder, inputs)

    choices = LogOptions(
        args.score,
        args.category,
        higher_is_better=tuple(args.higher_is_better),
        lower_is_better=tuple(args.lower_is_better),
        folders=tuple(map(sources.folder_of, (*args.new, args.old))),
    )
    sides = [_sides(args.old, label, args.suite, choices) for label in args.new]
    runs = [
        corrected(*against(old, new, _rules(args, new)), args.pb_verdicts) for old, new in sides
    ]
    comparisons = [gate(*each) for each in runs]
    for place, folder in enumerate(folders):
        output.write(folder, comparisons[place], runs[place][1], [s.path for s in sides[place]])

    if len(comparisons) == 1:
        return _show_verdict(comparisons[0], args.out, args.verbose)
    show(candidates(args.new, comparisons, rank(comparisons)))
    show((f"Artifacts: {folder}", "") for folder in folders)
    return 0 if all(each.passed for each in comparisons) else FAILED


def accept(args: Namespace) -> None:
    """A finished run made the baseline, for instance from a CI artifact."""
    show((line, "") for line in acceptance.accept(args.run, args.pb_baseline, args.mode))


def report(args: Namespace) -> int:
    """A run's reports, written again from its folder."""
    comparison = gate(
        *corrected(read_run(args.run), read_run_baselines(args.run), args.pb_verdicts)
    )
    write_reports(args.run, comparison)
    return _show_verdict(comparison, args.run, args.verbose)


def merge(args: Namespace) -> int:
    """The shards of a run, joined and gated as a whole."""
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-merged-{uuid.uuid4().hex[:4]}"
    out = args.out or sources.project_root() / ".pbench" / "runs" / name
    output.clear(out, args.runs)
    whole, baselines = corrected(*shards.merge(args.runs), args.pb_verdicts)
    comparison = gate(whole, baselines)
    output.write(out, comparison, baselines, args.runs)
    return _show_verdict(comparison, out, args.verbose)


def history(args: Namespace) -> None:
    """A baseline's scores over its git history."""
    for folder in _baseline_folders(args.baseline):
        found = read_history(folder)
        if not found.files:
            raise UsageError("\n".join([f"{folder}: no baseline can be read.", *found.notes]))
        show(trends.trends(folder.name, found))
        show((note, "yellow") for note in found.notes)


def plan(args: Namespace) -> None:
    """What drop the gate can detect, and what a smaller one would cost."""
    second = open_source(args.second) if args.second else None
    sighted = second is None or all(suite.sighted for suite in second.run.suites)
    first = open_source(args.baseline, sighted=sighted)
    rules = _rules(args, second or first)
    if args.drop is not None and not rules.tolerance < args.drop <= 100:
        raise UsageError(
            f"--drop: {args.drop:g} is not a number of points above the tolerance "
            f"({rules.tolerance:g}) and up to 100."
        )
    show(sizing.plan(first, second, rules, args.drop))


def _show_verdict(comparison: Comparison, artifacts: Path | None, verbose: bool) -> int:
    """Prints the failed gates and the summary, and returns the gate's exit code."""
    for each in comparison.gates:
        message = gate_message(comparison.run, each)
        if not each.passed and message.details:
            show([(f"gate[{each.name}]", "red"), (f"{message.text}\n", "")])
    show(summary(comparison, verbose=verbose))
    if artifacts:
        show([(f"Artifacts: {artifacts}", "")])
    return FAILED if comparison.passed is False else 0


def _rules(args: Namespace, source: Source) -> GateRules:
    """The gate's rules for a command: flags, then variables, then the run's or the ini file's."""
    rules = source.run.rules
    if not source.is_run:
        rules = gate_rules(find_layout().rules, rules)
    # Whoever compares wants a verdict, even on a run that asked for none.
    if rules.mode == "off":
        loosened = {name: text for name, text in rules.loosened.items() if name != "PB_GATE"}
        rules = replace(rules, mode="regression", loosened=loosened)
    return gate_rules(from_arguments(args, (BY_NAME[name] for name in RULES)), rules)


def _sides(
    old_label: str, new_label: str, suites: list[str], choices: LogOptions
) -> tuple[Source, Source]:
    new = open_source(new_label, choices=choices, suites=suites)
    sighted = all(suite.sighted for suite in new.run.suites)
    old = open_source(old_label, sighted=sighted, choices=choices, suites=suites)
    if choices != LogOptions() and not (old.is_log or new.is_log):
        raise UsageError(
            "--score, --category, --higher-is-better and --lower-is-better name a log's fields, "
            f"and neither {old_label} nor {new_label} is a log. Leave them out."
        )
    refuse_unknown_names(choices, old.fields | new.fields)
    # A single log takes the name of the other side's suite.
    chooser = old if new.is_log and new.path.is_file() else new
    names = [suite.name for suite in chooser.run.suites]
    if unknown := set(suites) - set(names):
        raise UsageError(f"--suite {min(unknown)}: {chooser.label} has only {', '.join(names)}.")
    return old.only(suites), new.only(suites)


def _out_folders(out: Path, labels: list[str]) -> list[Path]:
    if len(labels) == 1:
        return [out]
    return [out / f"{n}-{slug(Path(label).name)[-60:]}" for n, label in enumerate(labels, 1)]


def _baseline_folders(baseline: str | None) -> list[Path]:
    place = sources.named_folder(baseline) if baseline else sources.project_root() / "baselines"
    found = list(filter(sources.baseline_files, [place] if baseline else sorted(place.glob("*/"))))
    if not found:
        raise UsageError(
            f"{place}: no baseline is there. Give a baseline's name or folder, or record one: "
            "pytest --snapshot-update"
        )
    return found
