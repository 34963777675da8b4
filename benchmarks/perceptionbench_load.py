"""Time and memory to load a large file in PerceptionBench's schema. Exits 1 on a missed target.

python -m benchmarks.perceptionbench_load PerceptionBench.jsonl

The file is made if it does not exist, and may also be Parquet. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.endpoint import Call, Endpoint

LOAD_ALL = """
import sys
from pathlib import Path
from pbench_fixtures.core.settings import Sampling, Settings
from pbench_fixtures.suites import load_suite
here = Path.cwd()
load_suite(sys.argv[1], Settings(here, here / "cache", here, sampling=Sampling("all")))
"""


def measure(label: str, arguments: list[str], folder: str, **variables: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{label}: exit code {process.returncode}")
    seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{label:<30} {seconds:5.1f} s {cpu:5.1f} s of CPU {megabytes:5.0f} MB")
    return seconds, megabytes


def answer(call: Call) -> str:
    call.body.clear()  # The endpoint keeps every call.
    return "Answer: 3"


def main(path: Path) -> bool:
    if not path.exists():
        maker = Path(__file__).with_name("perceptionbench_file.py")
        subprocess.run([sys.executable, maker, path], check=True)
    suite = f"perceptionbench:{path.absolute()}"
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = measure("every row, empty cache", ["-c", LOAD_ALL, suite], folder)
        measure("every row, again", ["-c", LOAD_ALL, suite], folder)
    endpoint = Endpoint(answer)
    with tempfile.TemporaryDirectory() as folder:
        run = ["-m", "pytest", "--backend=api", "-n4", "--pb-gate=off", f"--pb-suite={suite}"]
        _, peak = measure("default sample, api, -n 4", run, folder, PB_API_BASE=endpoint.url)
    endpoint.close()
    return peak <= 400 and (path.suffix == ".parquet" or (seconds <= 3 and megabytes <= 150))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    sys.exit(0 if main(parser.parse_args().path) else "A target was missed.")
