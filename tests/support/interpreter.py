"""`python -m MODULE` in a process of its own, forked from one that has imported `warm`.

The plugin itself is imported anew in each process.
"""

import atexit
import contextlib
import multiprocessing.forkserver
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path

import pytest

_TIMEOUT = 300

_forks = multiprocessing.get_context("forkserver")


def start_forking(checkout):
    """The process to fork from finds `warm` only in the folder that it starts in."""
    _forks.set_forkserver_preload(["tests.support.warm"])
    with contextlib.chdir(checkout):
        multiprocessing.forkserver.ensure_running()


def run_module(module, args, cwd, env=os.environ):
    """Variables that Python reads as it starts, such as PYTHONHASHSEED, have no effect."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdout", "stderr")]
        command = [module, *map(str, args)]
        process = _forks.Process(target=_main, args=(command, cwd, dict(env), streams))
        process.start()
        process.join(_TIMEOUT)
        timed_out = process.is_alive()
        if timed_out:
            process.kill()
        out, err = (stream.read_text(encoding="utf-8") for stream in streams)
    print(out, err, sep="\n")
    assert not timed_out, f"{command} did not end"
    seconds = time.monotonic() - started
    return pytest.RunResult(process.exitcode, out.splitlines(), err.splitlines(), seconds)


def _main(command, cwd, env, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT), descriptor)
    # A project may have a `tests` package too.
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]
    sys.path.insert(0, str(cwd))
    sys.argv, sys.dont_write_bytecode = command, False
    try:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()  # A forked process would skip them.
