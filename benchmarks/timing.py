"""CPU seconds and peak memory of a command or a call. The other benchmarks import this."""

import os
import resource
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds of user and system time, of all threads and child processes."""
    wall: float
    megabytes: float
    """The peak resident memory of the largest process."""


def time_command(*command: object, env: Mapping[str, str] | None = None, **options: Any) -> Cost:
    """Run a command to its end, with its standard output dropped unless `options` for Popen say otherwise."""
    words, start = [str(word) for word in command], time.perf_counter()
    with subprocess.Popen(
        words, env={**os.environ, **(env or {})}, **{"stdout": subprocess.DEVNULL, **options}
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024)


def time_call(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Cost, Any]:
    """The cost and the result of a call. The memory is this process's peak so far."""
    cpu, wall = time.process_time(), time.perf_counter()
    result = function(*arguments, **options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Cost(time.process_time() - cpu, time.perf_counter() - wall, peak), result
