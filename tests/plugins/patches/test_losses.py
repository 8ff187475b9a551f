import pytest

torch = pytest.importorskip("torch")

from histclf_plugins.patches.tasks import Tasks  # noqa: E402
from histclf_plugins.patches.train import loss as losses  # noqa: E402
from histclf_plugins.patches.train.masking import block_masks  # noqa: E402
from histclf_plugins.patches.train.targets import Targets  # noqa: E402


def test_several_labels_cost_their_least_or_their_mean_cross_entropy(monkeypatch):
    monkeypatch.setattr(losses, "SMOOTHING", 0.0)
    logs, target = torch.tensor([[0.5, 0.25, 0.25]]).log2(), torch.tensor([[0.5, 0.5, 0]])
    assert [losses.label_loss(logs, target, how).item() for how in ("least", "mean")] == [1.0, 1.5]


def test_a_date_costs_only_its_distance_to_the_interval():
    logs, years = torch.tensor([[0.5, 0.5]] * 3).log(), torch.tensor([1400.0, 1500.0])
    intervals = torch.tensor([[1401.0, 1500], [1475, 1500], [1525, 1600]])
    assert losses.date_loss(logs, torch.zeros(3, 2), years, intervals).tolist() == pytest.approx(
        [0, 0.05, 0.25], abs=1e-4
    )


def test_an_unknown_label_teaches_nothing():
    tasks, logits = Tasks({"font": ["a", "b"], "place": ["x", "y"]}), torch.randn(1, 4, requires_grad=True)
    target = torch.tensor(tasks.target({"font": ("a",)}, None))[None]
    losses.Loss(tasks, "least", "cpu")(logits, target, torch.zeros(1, 2)).backward()
    assert (logits.grad[0] != 0).tolist() == [True, True, False, False]


def test_pseudo_labels_go_to_the_most_confident_tenth():
    targets = Targets(torch.zeros(20, 2), torch.zeros(20, 2), torch.ones(20), torch.ones(20, 1, dtype=torch.bool))
    logits = torch.stack([torch.arange(1, 21) / 10, torch.zeros(20)], dim=1)
    taught = targets.with_pseudo_labels(Tasks({"font": ["a", "b"]}), torch.arange(20), logits)
    assert taught.labelled.nonzero().ravel().tolist() == [18, 19]


def test_two_fifths_of_a_patch_are_masked():
    assert block_masks(3, 5, 10, "cpu").sum(dim=(1, 2, 3)).tolist() == [20] * 3
