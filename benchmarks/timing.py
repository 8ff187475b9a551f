"""CPU seconds and peak memory of a command or a call. The other benchmarks import this."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from tempfile import NamedTemporaryFile
from typing import Any

# Linux starts a child's peak memory at its parent's, so a command is started from this small process instead.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds of user and system time, of all threads and child processes."""
    wall: float
    megabytes: float
    """The peak resident memory of the largest process."""


def time_command(*command: object, env: Mapping[str, str] | None = None, **options: Any) -> Cost:
    """Run a command to its end, with its standard output dropped unless `options` for Popen say otherwise."""
    options = {"stdout": subprocess.DEVNULL, "env": {**os.environ, **(env or {})}, **options}
    with NamedTemporaryFile("r") as figures:
        subprocess.run([sys.executable, "-S", "-c", LAUNCHER, figures.name, *map(str, command)], check=True, **options)
        return Cost(*map(float, figures.read().split()))


def time_call(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Cost, Any]:
    """The cost and the result of a call. The memory is this process's peak so far."""
    cpu, wall = time.process_time(), time.perf_counter()
    result = function(*arguments, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Cost(time.process_time() - cpu, time.perf_counter() - wall, peak), result
