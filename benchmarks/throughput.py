"""Wall time and peak memory of whole runs against a loopback endpoint.

python benchmarks/throughput.py [peers] [resized] [sample] [cpu] [scale] [faults] [start-up]

`--rounds N` says how often `peers` and `cpu` repeat their runs. It keeps a 1.4 GB data file and
an environment with Inspect AI in .pbench/benchmarks.
"""

import argparse
import json
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
from PIL import Image

HERE = Path(__file__).resolve().parent
WORK = HERE.parent / ".pbench" / "benchmarks"
PROJECT = WORK / "project"
ROWS, CONCURRENCY, LATENCY = 3000, 32, 0.2
RATIOS = (
    ("Inspect AI", "pbench"),
    ("Inspect AI", "pbench -n 4"),
    ("pbench", "bare script"),
    ("pbench -n 4", "pbench"),
)
INSPECT = "inspect-ai==0.3.298"


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """Of the largest process."""
    cpu_seconds: float
    """Of all its processes."""


@contextmanager
def endpoint(latency):
    command = [sys.executable, HERE / "slow_endpoint.py", str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def calls_to(url):
    with urllib.request.urlopen(url) as response:
        return int(response.read())


def watch_memory(pid, samples):
    while psutil.pid_exists(pid):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            family = (parent, *parent.children(recursive=True))
            samples.append(sum(each.memory_info().rss for each in family) / 2**20)
        time.sleep(0.5)


def measure(name, command, url="", calls=None, code=0):
    """Runs a command, and checks that it did all of its work."""
    before = calls_to(url) if calls else 0
    ignored = ("PB_", "OPENAI_", "PYTHONDONTWRITEBYTECODE")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(ignored)}
    with (WORK / "last.log").open("w") as log:
        started = time.monotonic()
        process = subprocess.Popen(
            command, cwd=PROJECT, env=environment | {"PB_API_BASE": url}, stdout=log, stderr=log
        )
        together = []
        threading.Thread(target=watch_memory, args=(process.pid, together), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
    found = Measured(
        time.monotonic() - started, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
    )
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != code or (calls and calls_to(url) - before != calls):
        sys.exit(f"{name} did not do its work. See {log.name}")
    if name:
        memory = f"{found.megabytes:5.0f} MB largest process {max(together):5.0f} MB together"
        print(f"{name:<40} {found.seconds:7.1f} s {memory}", flush=True)
    return found


def pbench(name, url, *options, calls=ROWS, cold=True, code=0):
    if cold:
        shutil.rmtree(PROJECT / ".pbench", ignore_errors=True)
    command = [sys.executable, "-m", "pytest", "--backend=api", "--pb-model=model", *options]
    return measure(name, command, url, calls, code)


def data_file():
    path = WORK / "PerceptionBench.jsonl"
    if not path.exists():
        draft = path.with_suffix(".draft")
        subprocess.run([sys.executable, HERE / "perceptionbench_file.py", draft], check=True)
        draft.rename(path)
    # Every contender finds it in the page cache.
    with path.open("rb") as file:
        while file.read(2**20):
            pass
    return path


def whole_file():
    suite = f"--pb-suite=perceptionbench:{data_file()}"
    return suite, "--pb-per-category=all", f"--pb-concurrency={CONCURRENCY}"


def peers(round_count):
    python = WORK / "inspect" / "bin" / "python"
    if not python.with_name("inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / "inspect"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", INSPECT, "openai"], check=True)
    work, options = [data_file(), str(CONCURRENCY)], (*whole_file(), "--pb-max-image-side=0")
    print(f"{'The limit':<40} {ROWS * LATENCY / CONCURRENCY:7.1f} s")
    script = [sys.executable, HERE / "peers/bare_script.py", *work]
    task = [python, HERE / "peers/inspect_task.py", *work]
    with endpoint(LATENCY) as url:
        pbench("pbench, recording the baseline", url, *options, "--snapshot-update")
        # In turns, and compared within a round, because a shared machine's speed drifts.
        rounds = [
            {
                "bare script": measure("Bare script", script, url, ROWS),
                "pbench": pbench("pbench, gating, cold", url, *options),
                "Inspect AI": measure("Inspect AI", task, url, ROWS),
                "pbench -n 4": pbench("pbench -n 4, gating, cold", url, *options, "-n4"),
            }
            for _ in range(round_count)
        ]
    for slow, fast in RATIOS:
        ratios = [each[slow].seconds / each[fast].seconds for each in rounds]
        listed = ", ".join(f"{ratio:.2f}" for ratio in ratios)
        print(f"{slow} / {fast}: {statistics.median(ratios):.2f}, the median of {listed}")


def resized():
    with endpoint(LATENCY) as url:
        pbench("pbench at 1,024 px, cold", url, *whole_file(), "--snapshot-update")
        pbench("pbench at 1,024 px, warm", url, *whole_file(), cold=False)


def sample():
    suite = f"--pb-suite=perceptionbench:{data_file()}"
    with endpoint(LATENCY) as url:
        pbench("The default sample, -n 4, cold", url, suite, "-n4", "--pb-gate=off", calls=120)


def small_suite(items):
    (PROJECT / "pictures").mkdir(exist_ok=True)
    with (PROJECT / f"small{items}.jsonl").open("w") as file:
        for n in range(items):
            Image.new("RGB", (32, 32), (n % 256, n // 256, 0)).save(PROJECT / f"pictures/{n}.png")
            row = {"question": f"How many in {n}?", "answer": n % 6, "category": f"c{n % 10}"}
            file.write(json.dumps(row | {"image": f"pictures/{n}.png"}) + "\n")
    return f"--pb-suite=small{items}.jsonl", f"--pb-concurrency={CONCURRENCY}"


def cpu(round_count):
    items = 10_000
    options = small_suite(items)
    (PROJECT / "empty.py").write_text(
        f"import pytest\n\n@pytest.mark.parametrize('n', range({items}))\ndef test_it(n): pass\n"
    )
    alone = [sys.executable, "-m", "pytest", "empty.py", "-p", "no:pbench_fixtures.plugin"]
    with endpoint(0) as url:
        pbench("", url, *options, "--snapshot-update", calls=items)
        rounds = [
            (pbench("10,000 small items", url, *options, calls=items), measure("", alone))
            for _ in range(round_count)
        ]
    for runs in rounds:
        gated, empty = (each.cpu_seconds for each in runs)
        print(f"CPU: {gated:.1f} s gated, {empty:.1f} s for empty tests: {gated / empty:.2f}")


def scale():
    each = {}
    with endpoint(0) as url:
        for items in (3000, 30_000):
            options = small_suite(items)
            pbench("", url, *options, "--snapshot-update", calls=items)
            each[items] = (
                pbench(f"{items:,} small items", url, *options, calls=items).seconds / items
            )
        pbench("30,000 small items, -n 4", url, *options, "-n4", calls=items)
    print(f"Time per item, 30,000 / 3,000: {each[30_000] / each[3000]:.2f}")
    print(f"Intervals and gate, 3,000 fractional scores that all moved: {gate_seconds():.2f} s")


def gate_seconds():
    from pbench_fixtures.core.results import GateRules, Result, Run, SuiteRun
    from pbench_fixtures.gate.compare import compare

    def suite():
        slices = [{"a": (str(n % 3),), "b": (str(n % 4),), "c": (str(n % 7),)} for n in range(ROWS)]
        results = tuple(
            Result("s", str(n), str(n % 10), str(n), "", score=random.random(), slices=slices[n])
            for n in range(ROWS)
        )
        return SuiteRun("s", results, {}, "rule", ROWS)

    run, baseline = Run("model", (suite(),), GateRules(), "old"), suite()
    started = time.monotonic()
    compare(run, {"s": baseline})
    return time.monotonic() - started


def faults():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        suite, _ = small_suite(ROWS)
        pbench("3,000 items, -n 4, endpoint down", url, suite, "-n4", calls=None, code=1)


def start_up():
    (PROJECT / "test_other.py").write_text("def test_other(): assert 1 + 1 == 2\n")
    command = [sys.executable, "-m", "pytest", "test_other.py"]
    without = [*command, "-p", "no:pbench_fixtures.plugin"]
    extra = []
    for turn in range(60):
        # Each goes first half the time, because the second of two runs finds warmer caches.
        order = (command, without) if turn % 2 else (without, command)
        first, second = (measure("", each).seconds for each in order)
        extra.append(first - second if turn % 2 else second - first)
    (PROJECT / "test_other.py").unlink()
    print(f"Added to an unrelated run, median of 60: {1000 * statistics.median(extra):.0f} ms")


if __name__ == "__main__":
    parts = (peers, resized, sample, cpu, scale, faults, start_up)
    by_name = {part.__name__.replace("_", "-"): part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*by_name, []])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    by_name |= {"peers": partial(peers, args.rounds), "cpu": partial(cpu, args.rounds)}
    shutil.rmtree(PROJECT, ignore_errors=True)
    PROJECT.mkdir(parents=True)
    (PROJECT / "pytest.ini").write_text("[pytest]\n")
    for name in args.parts or by_name:
        by_name[name]()
