import errno
import gc
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ocrd_histclf.api import InputError, ModelError
from ocrd_histclf.pipeline.workers import Workers
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.parallel import AHEAD, parallel_map


def work(tools, item):
    if item == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "slow":
        time.sleep(0.1)
    if item == "unreadable":
        raise InputError("it is damaged")
    if isinstance(item, Exception):
        raise item
    return item, os.getpid(), tools.threads, id(tools)


def results(items, jobs=2):
    with Workers("cpu", jobs, len(items)) as workers:
        return [result for _, result in workers.map(work, items)]


def test_results_keep_their_order_and_each_worker_its_tools():
    items = ["slow", *range(30)]
    found = results(items)
    assert [result[0] for result in found] == items
    assert len({(result[1], result[3]) for result in found}) == 2
    assert os.getpid() not in {result[1] for result in found}


def test_one_page_gets_threads_and_no_process():
    [(_, process, threads, _)] = results([1], jobs=4)
    assert (process, threads) == (os.getpid(), 4)


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_pages_and_dying_workers_cost_only_their_own_page(jobs):
    found = results([0, "dies", 2, "unreadable", KeyError("odd"), "dies", "dies", 7], jobs)
    assert [result[0] for result in found if not isinstance(result, Failure)] == [0, 2, 7]
    assert "died with status -9" in found[1].cause
    assert found[3:5] == [Failure("it is damaged"), Failure("KeyError: 'odd'")]


def test_a_worker_killed_from_outside_costs_no_page():
    with Workers("cpu", 1, 2) as workers:
        [(_, first)] = workers.map(work, [1])
        os.kill(first[1], signal.SIGKILL)
        [(_, second)] = workers.map(work, [2])
    assert second[0] == 2 and second[1] != first[1]


@pytest.mark.parametrize("error", [ModelError("damaged"), OSError(errno.ENOSPC, "full")])
def test_what_would_fail_everywhere_stops_the_work(error):
    with pytest.raises(type(error)):
        results([0, error, *range(20)])


def test_items_are_taken_only_a_little_ahead():
    items = iter(range(10_000))
    with Workers("cpu", 2, 10_000) as workers:
        next(workers.map(work, items))
    assert next(items) <= 2 * AHEAD


def doubled(tools, item):
    return 2 * item


@pytest.mark.parametrize("pages", [1, 20])
def test_one_map_feeds_another(pages):
    with Workers("cpu", 2, pages) as workers:
        first = (result for _, result in workers.map(doubled, range(20)))
        assert list(workers.map(doubled, first)) == [(2 * n, 4 * n) for n in range(20)]


def remembered(tools, item):
    tools.last = item
    time.sleep(0.002)
    return tools.last


@pytest.mark.parametrize("pages", [1, 20])
def test_threads_never_use_the_same_tools_at_once(pages):
    shares = [range(start, start + 10) for start in range(0, 40, 10)]
    with Workers("cpu", 2, pages) as workers, ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda share: [result for _, result in workers.map(remembered, share)], shares))
    assert found == [list(share) for share in shares]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_plain_function_is_mapped_in_order(jobs):
    failure = Failure("ValueError: invalid literal for int() with base 10: 'x'")
    assert list(parallel_map(int, ["1", "x", "3"], jobs)) == [("1", 1), ("x", failure), ("3", 3)]


class Session:
    """Like an ONNX Runtime session with threads, it must not be destroyed in a fork, which lacks those threads."""

    def __init__(self):
        self.owner, self.cycle = os.getpid(), self

    def __del__(self):
        if os.getpid() != self.owner:
            os._exit(1)


def collect(tools, item):
    gc.collect()
    return item


def test_a_worker_leaves_its_parents_garbage_alone():
    gc.disable()
    try:
        Session()
        with Workers("cpu", 1, 2) as workers:
            assert list(workers.map(collect, [1])) == [(1, 1)]
    finally:
        gc.enable()
