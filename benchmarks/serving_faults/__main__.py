"""Which planted serving faults turn the gate red, on the real SmolVLM2-256M.

python benchmarks/serving_faults [--only harmless|tuning|held-out|CLASS ...] [--cache FOLDER]

Each change is gated three times against the sound server: by scores on synthetic-qa, and on the
probes without and with log-probabilities. It exits 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from changes import SETS
from diskcache import Cache
from server import Server

from pbench_fixtures import Request, evaluate

LEAST_CAUGHT = 0.9
RED = ("changed", "regressed")
_NAMED = 3
_SCORED_TOKENS = 32


class Gate:
    """Real runs of one suite, in the current folder.

    The server answers the whole suite in batches beforehand, and the run is handed its replies.
    So a request that is asked again gets the same reply.
    """

    def __init__(self, name: str, sound: Server, *, logprobs: bool = True, **options: Any) -> None:
        self._options, self._logprobs = options | {"baseline": name, "concurrency": 1}, logprobs
        self._requests: list[Request] = []
        evaluate(self._note, **self._options | {"gate": "off"})
        self.recorded = self.run(sound, record=True)

    def run(self, server: Server, *, record: bool = False) -> dict[str, Any]:
        """The run's report.json."""
        replies = server.answer(self._requests)
        if not self._logprobs:
            replies = {name: replace(reply, logprobs=()) for name, reply in replies.items()}
        report = evaluate(lambda request: replies[request.id], record=record, **self._options)
        if report.metrics["errors"] or (record and not report.passed):
            sys.exit(str(report))
        return json.loads((report.folder / "report.json").read_text(encoding="utf-8"))

    def _note(self, request: Request) -> str:
        self._requests.append(request)
        return "Answer: none"


def drift_cells(report: dict[str, Any]) -> list[str]:
    """The largest drift of a category and of a request, and the categories that changed."""
    drift = report["suites"]["probes"]["drift"]
    rows = sorted(drift["categories"].items(), key=lambda row: -row[1]["nats"])
    named = [name for name, row in rows if row["changed_in"]]
    if len(named) > _NAMED:
        named = [f"{len(named)} of {len(rows)}, most in {named[0]}"]
    return [f"{rows[0][1]['nats']:.2g}", f"{drift['overall']['largest']:.2g}", ", ".join(named)]


def score(report: dict[str, Any]) -> float:
    return 100 * report["suites"]["synthetic-qa"]["overall"]["score"]


def measure(args: argparse.Namespace, cache: Cache) -> bool:
    sound = Server(args.tile, cache)
    same = {"suite": ["probes"], "gate": "same", "max_drift": args.max_drift}
    gates = {
        "text": Gate("text", sound, logprobs=False, **same),
        "drift": Gate("drift", sound, **same),
    }
    if args.per_category:
        sample = {"per_category": args.per_category, "max_tokens": _SCORED_TOKENS}
        gates = {"scores": Gate("scores", sound, suite=["synthetic-qa"], **sample), **gates}
        print(f"The sound server scores {score(gates['scores'].recorded):.1f} on synthetic-qa.")

    wrong: dict[bool, list[bool]] = {True: [], False: []}
    for name, members in SETS.items():
        chosen = [each for each in members if not args.only or {name, each.__name__} & {*args.only}]
        if not chosen:
            continue
        headings = [name, *gates, "largest category", "largest request", "categories changed"]
        print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
        red = dict.fromkeys(gates, 0)
        for change in chosen:
            # A server may remember its requests, so each run starts a new one.
            reports = {key: gate.run(change(args.tile, cache)) for key, gate in gates.items()}
            cells = [change.__doc__.splitlines()[0]]
            for key, report in reports.items():
                red[key] += report["verdict"] in RED
                cells.append(
                    report["verdict"] + (f" ({score(report):.0f})" if key == "scores" else "")
                )
            print(f"| {' | '.join([*cells, *drift_cells(reports['drift'])])} |", flush=True)
            is_harmless, verdict = name == "harmless", reports["drift"]["verdict"]
            wrong[is_harmless].append(verdict != "passed" if is_harmless else verdict not in RED)
        print(f"| Red, of {len(chosen)} | {' | '.join(map(str, red.values()))} | | | |")
    missed = wrong[False]
    return not any(wrong[True]) and missed.count(False) >= LEAST_CAUGHT * len(missed)


def main() -> None:
    names = [*SETS, *(change.__name__ for members in SETS.values() for change in members)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--tile", type=int, default=384, choices=range(256, 513, 64))
    parser.add_argument("--max-drift", type=float, help="as --pb-max-drift")
    parser.add_argument("--per-category", type=int, default=12, help="of synthetic-qa. 0 skips it")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(".pbench/serving-faults"),
        help="keeps features and replies. Delete it if you edit network.py",
    )
    args = parser.parse_args()
    with (
        Cache(args.cache.resolve(), eviction_policy="none") as cache,
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
    ):
        met = measure(args, cache)
    print("\nTargets met." if met else "\nA target was MISSED.")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
