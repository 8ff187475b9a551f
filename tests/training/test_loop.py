import itertools

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from ocrd_histclf.api import InputError, TrainingRun  # noqa: E402
from ocrd_histclf.runtime.model import Model  # noqa: E402
from ocrd_histclf.runtime.network import onnx_engine  # noqa: E402
from ocrd_histclf.training import loop  # noqa: E402
from ocrd_histclf.training.export import export  # noqa: E402


def train(run, optimizer="adamw", fail_at=None):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(1, 8, 3, padding=1), torch.nn.ReLU(), torch.nn.Conv2d(8, 1, 1))
    seen = []

    def loss(batch):
        if len(seen) == fail_at:
            raise RuntimeError("power cut")
        seen.append(1)
        return (network(batch).float() - 2 * batch).square().mean()

    batches = (torch.rand(4, 1, 8, 8) for _ in itertools.count())
    loop.fit(network, loss, batches, run, loop.Schedule(steps=150, rate=0.03, optimizer=optimizer))
    return network, len(seen)


def test_a_trained_network_exports_to_int8_with_the_same_answers(tmp_path):
    network, steps = train(TrainingRun(None, (), tmp_path))
    examples = [[np.random.default_rng(n).random((n, 1, 8, 8 * n), np.float32)] for n in (1, 2, 3)]
    export(network, Model(tmp_path, "binarize", "test"), examples, {"image": {0: "batch", 3: "width"}})
    (answer,) = onnx_engine(tmp_path / "network.onnx")(*examples[2])
    assert steps == 150
    assert np.abs(answer - 2 * examples[2][0]).mean() < 0.05


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_an_interrupted_run_does_only_the_remaining_steps(tmp_path, monkeypatch, optimizer):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    run = TrainingRun(None, (), tmp_path, steps=10)
    with pytest.raises(RuntimeError, match="power cut"):
        train(run, optimizer, fail_at=6)
    assert train(run, optimizer)[1] == 4


def test_a_trained_networks_statistics_are_kept_through_validation(tmp_path):
    network, batches = torch.nn.BatchNorm2d(1), itertools.repeat(torch.rand(2, 1, 4, 4))
    schedule = loop.Schedule(steps=3, keep_statistics=True)
    loop.fit(network, lambda batch: network(batch).mean(), batches, TrainingRun(None, (), tmp_path), schedule, dict)
    assert network.running_mean == 0 != network.bias


def test_a_checkpoint_of_another_run_is_refused(tmp_path):
    train(TrainingRun(None, (), tmp_path, steps=2))
    with pytest.raises(InputError, match="other data or settings"):
        train(TrainingRun(None, (), tmp_path, steps=2, parameters={"width": 3}))
