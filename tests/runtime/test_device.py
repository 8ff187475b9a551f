"""The path to a GPU, with torch on the CPU in its place."""

import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

torch = pytest.importorskip("torch")

from networks import BAD, DIES, SLOW, TOO_BIG  # noqa: E402
from ocrd_histclf.api import STAGES, Choice, Model, Network, Options  # noqa: E402
from ocrd_histclf.domain import Page, Scan  # noqa: E402
from ocrd_histclf.imaging.read import read_scan  # noqa: E402
from ocrd_histclf.pipeline.workers import Workers  # noqa: E402
from ocrd_histclf.registry import Toolbox, registry  # noqa: E402
from ocrd_histclf.runtime.device import Call, DeviceError, device_process  # noqa: E402
from ocrd_histclf.runtime.failures import Failure  # noqa: E402
from ocrd_histclf.runtime.gpu import Batcher, TorchNetwork  # noqa: E402
from ocrd_histclf.runtime.network import TORCH_CPU  # noqa: E402

EXAMPLE = Path(__file__).parents[2] / "examples/page.jpg"
SHIPPED = sorted(
    {
        graph
        for stage in STAGES
        for _, method in registry().methods(stage)
        if method.model and method.factory.startswith("histclf_plugins.")
        for graph in method.model.glob("*.onnx")
    }
)


@pytest.fixture
def model(tmp_path):
    model = Model(tmp_path, "binarize", "probe", {})
    model.save_arrays("network", {"factor": np.full(1, 2, np.float32)})
    return model


def probe(model, tools, **options):
    return Network(model, Options(tools, device=tools.device), "networks:Probe", **options)


def row(value, width=3):
    return np.full((1, width), value, np.float32)


def ask(model, tools, value):
    return [output.flat[0] for output in probe(model, tools)(row(value))]


def test_one_process_batches_the_calls_of_all_workers(model):
    with Workers(TORCH_CPU, 4, 9) as workers:
        values = [1, SLOW, *range(2, 9)]
        doubled, processes, sizes = zip(*(found for _, found in workers.map(partial(ask, model), values)), strict=True)
    assert list(doubled) == [2 * value for value in values]
    assert set(processes) == {device_process(TORCH_CPU).process.pid}
    assert max(sizes) > 1


@pytest.mark.parametrize(("batched", "sizes"), [(True, [2, 1, 2]), (False, [1, 1, 1])])
def test_only_inputs_of_one_shape_are_joined(model, batched, sizes):
    inputs = [row(1), np.arange(10, dtype=np.float32).reshape(1, 10)[:, ::-2], row(3)]
    found = list(probe(model, Toolbox(TORCH_CPU), batched=batched).map([array] for array in inputs))
    assert [outputs[0].tolist() for outputs in found] == [(2 * array).tolist() for array in inputs]
    assert [outputs[2][0] for outputs in found] == sizes


def test_a_batch_too_large_for_the_memory_is_halved(model):
    found = list(probe(model, Toolbox(TORCH_CPU)).map([row(value)] for value in range(10)))
    assert [(outputs[0][0, 0], outputs[2][0]) for outputs in found] == [(2 * value, 5) for value in range(10)]


def test_a_bad_or_huge_input_costs_only_its_page(model):
    with Workers(TORCH_CPU, 4, 5) as workers:
        found = [result for _, result in workers.map(partial(ask, model), [SLOW, 1, TOO_BIG, BAD, 2])]
    assert [result[0] for result in found if not isinstance(result, Failure)] == [2 * SLOW, 2, 4]
    assert "ran out of memory for an input of 1 x 3" in found[2].cause and "odd input" in found[3].cause


def test_weights_that_do_not_fit_stop_the_work(model):
    model.save_arrays("network", {"other": np.ones(1, np.float32)})
    with pytest.raises(DeviceError, match=r"network\.safetensors cannot run on torch-cpu"):
        ask(model, Toolbox(TORCH_CPU), 1)


@pytest.fixture(scope="module")
def real_calls():
    """What each shipped network is given for a part of the example page, and what its ONNX graph answers."""
    recorded, plain = {}, Network.map

    def recording(network, calls):
        for inputs in calls:
            [outputs] = plain(network, [inputs])
            graph = Path(network.spec.version[0]).resolve()
            recorded.setdefault(graph, (network.spec, []))[1].append((inputs, outputs))
            yield outputs

    tools, scan = Toolbox(), Scan(read_scan(EXAMPLE).pixels[1100:1740].copy())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "map", recording)
        tools("binarize").binarize(Scan(scan.pixels[:256, 100:356]))
        tools("deskew").deskew(scan)
        tools("stamps").find_stamps(scan)
        page = Page("p", scan.width, scan.height, regions=tools("segment").segment(scan))
        if any(method.model for _, method in registry().methods("layout")):
            tools("layout").analyse_layout(scan, page)
        for _, method in registry().methods("recognize"):
            if method.model:
                tools("recognize", Choice(method.name)).recognize([(scan, page)])
        tools("classify").examine([(scan, page)])
        tools("classify").embed([(scan, page)])
    return recorded


@pytest.mark.parametrize("graph", SHIPPED, ids=lambda graph: f"{graph.parents[1].name}-{graph.stem}")
def test_float_weights_answer_as_the_onnx_graph_and_the_same_in_a_batch(real_calls, graph):
    spec, recorded = real_calls[graph.resolve()]
    recorded = recorded[:2] + recorded[-3:] if spec.pad_width else [recorded[0], recorded[0]]
    calls = [Call(spec, [np.array(array) for array in inputs]) for inputs, _ in recorded]
    Batcher(TORCH_CPU).run(calls)
    module = TorchNetwork(replace(spec, pad_width=False), TORCH_CPU)
    alone = [module.forward(call.inputs) for call in calls]
    for call, expected in zip(calls, alone, strict=True):
        for found, own in zip(call.outputs.result(), expected, strict=True):
            np.testing.assert_allclose(found, own, atol=1e-3 * np.abs(own).max())
    for floats, (_, quantised) in zip(alone, recorded, strict=True):
        for exact, rounded in zip(floats, quantised, strict=True):
            assert exact.shape == rounded.shape
            assert np.abs(exact - rounded).mean() < 0.3 * exact.std()  # int8 costs up to 0.18


def read(tools, top):
    scan = Scan(read_scan(EXAMPLE).pixels[top : top + 235].copy())
    page = Page("p", scan.width, scan.height, regions=tools("segment").segment(scan))
    return tools("recognize").recognize([(scan, page)])[0].text


def test_workers_read_pages_through_the_device_as_on_the_cpu():
    with Workers(TORCH_CPU, 2, 2) as workers:
        for top, text in workers.map(read, [360, 830]):
            assert len(text) > 150 and Levenshtein.normalized_distance(text, read(Toolbox(), top)) < 0.02


def test_the_death_of_the_process_is_an_error_and_the_next_job_starts_another(model):
    with Workers(TORCH_CPU, 2, 4) as workers, pytest.raises(DeviceError, match="on torch-cpu has died"):
        list(workers.map(partial(ask, model), [1, DIES, 2, 3]))
    device_process(TORCH_CPU).process.wait(10)
    assert ask(model, Toolbox(TORCH_CPU), 4)[0] == 8


def test_the_process_ends_with_its_killed_owner():
    code = f"import os, ocrd_histclf.registry as r; r.Toolbox({TORCH_CPU!r}); os.kill(os.getpid(), {signal.SIGKILL:d})"
    # The device process inherits standard error, so this returns only when that has ended too.
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, b"")


@pytest.mark.skipif(torch.cuda.device_count() > 7, reason="the device exists")
def test_a_missing_gpu_is_named(model):
    with pytest.raises(DeviceError, match="torch finds no device cuda:7"):
        ask(model, Toolbox("cuda:7"), 1)
