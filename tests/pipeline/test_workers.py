import errno
import gc
import os
import signal
import time

import pytest

from ocrd_histclf.api import InputError, ModelError
from ocrd_histclf.pipeline.failures import Failure
from ocrd_histclf.pipeline.workers import AHEAD, GPU_BATCH, Workers


def work(tools, items):
    for item in items:
        if item == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        if item == "slow":
            time.sleep(0.1)
        if isinstance(item, Exception):
            raise item
    return [(item, os.getpid(), len(items), tools.threads, id(tools)) for item in items]


def load(item):
    if item == "unreadable":
        raise InputError("it is damaged")
    return item


def results(items, jobs=2):
    with Workers("cpu", jobs, len(items)) as workers:
        return [result for _, result in workers.map(work, items, load)]


def test_results_keep_their_order_and_each_worker_its_tools():
    items = ["slow", *range(30)]
    found = results(items)
    assert [result[0] for result in found] == items
    assert len({(result[1], result[4]) for result in found}) == 2
    assert os.getpid() not in {result[1] for result in found}


def test_one_page_gets_threads_and_no_process():
    [(_, process, _, threads, _)] = results([1], jobs=4)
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


def test_a_gpu_gets_batches_in_this_process_and_a_bad_member_is_singled_out():
    pytest.importorskip("torch")
    items = [*range(GPU_BATCH), ValueError("odd"), "unreadable", 10]
    with Workers("cuda", 2, len(items)) as workers:
        found = [result for _, result in workers.map(work, items, load)]
    assert {result[1:3] for result in found[:GPU_BATCH]} == {(os.getpid(), GPU_BATCH)}
    assert found[GPU_BATCH:-1] == [Failure("ValueError: odd"), Failure("it is damaged")]
    assert found[-1][0] == 10


class Session:
    """Like an ONNX Runtime session with threads, it must not be destroyed in a fork, which lacks those threads."""

    def __init__(self):
        self.owner, self.cycle = os.getpid(), self

    def __del__(self):
        if os.getpid() != self.owner:
            os._exit(1)


def collect(tools, items):
    gc.collect()
    return items


def test_a_worker_leaves_its_parents_garbage_alone():
    gc.disable()
    try:
        Session()
        with Workers("cpu", 1, 2) as workers:
            assert list(workers.map(collect, [1])) == [(1, 1)]
    finally:
        gc.enable()
