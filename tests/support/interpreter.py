"""`python -m MODULE` in a process of its own, forked from one that has imported `warm`.

So are the processes that it starts through execnet: xdist's workers and pbench's sender.
The plugin itself is imported anew in each process.
"""

import atexit
import contextlib
import json
import multiprocessing.forkserver
import os
import runpy
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest
from execnet import gateway_base, gateway_io

_TIMEOUT = 300
_SPARES = 3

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
    _enter(cwd, env)
    for descriptor, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT), descriptor)
    # A project may have a `tests` package too.
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]
    sys.path.insert(0, str(cwd))
    sys.argv, sys.dont_write_bytecode = command, False
    try:
        if any(arg.startswith(("-n", "--pb-concurrency")) and arg != "-n0" for arg in command):
            _fork_spares()
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()  # A forked process would skip them.


def _enter(cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)


def _fork_spares():
    """Forks before pytest has any state or thread. Once the spares are used up, Python starts."""
    spares, start_python = [], gateway_io.create_io
    for _ in range(_SPARES):
        spares.append(_Spare(spares))

    def create_io(spec, execmodel):
        return spares.pop().start(execmodel) if spares else start_python(spec, execmodel)

    gateway_io.create_io = create_io
    atexit.register(_dismiss, spares)


def _dismiss(spares):
    for spare in spares:
        spare.kill()
        spare.wait()


class _Spare(gateway_base.Popen2IO):
    """A child that waits to do what execnet's `python -c` does, and the pipes to it."""

    def __init__(self, others):
        (stdin, self._to_child), (self._from_child, stdout) = os.pipe(), os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            os.dup2(stdin, 0)
            os.dup2(stdout, 1)
        os.close(stdin)
        os.close(stdout)
        if self._pid == 0:
            # While a child holds these, it or a sibling would not notice that the parent has died.
            for spare in (self, *others):
                os.close(spare._to_child)
                os.close(spare._from_child)
            _serve_execnet()

    def start(self, execmodel):
        pipes = os.fdopen(self._to_child, "wb"), os.fdopen(self._from_child, "rb")
        super().__init__(*pipes, execmodel)
        self.write(json.dumps([str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
        return self

    def wait(self):
        with contextlib.suppress(ChildProcessError):
            return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)


def _serve_execnet():
    sys.stdin, sys.argv = os.fdopen(0, closefd=False), ["-c"]
    place = sys.stdin.readline()
    if place:
        _enter(*json.loads(place))
        exec(gateway_io.popen_bootstrapline, {})
    sys.exit()
