"""Losses for pages with several labels, with missing labels, and with an interval for a date."""

import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.patches.tasks import Tasks

SMOOTHING = 0.04
HUBER_YEARS = 25.0


def label_loss(logs: Tensor, target: Tensor, multilabel: str) -> Tensor:
    """The least, or the mean, cross-entropy over each row's labels."""
    if multilabel == "least":
        main = -logs.masked_fill(target == 0, -1e4).amax(dim=1)
    else:
        main = -(logs * target).sum(dim=1)
    return torch.lerp(main, -logs.mean(dim=1), SMOOTHING)


def date_loss(logs: Tensor, target: Tensor, years: Tensor, interval: Tensor) -> Tensor:
    """Cross-entropy over the bins, and Huber loss on the distance from the expected year to the interval."""
    expected = (logs.exp() * years).sum(dim=1)
    distance = (expected - expected.clamp(interval[:, 0], interval[:, 1]).detach()) / HUBER_YEARS
    huber = functional.huber_loss(distance, torch.zeros_like(distance), reduction="none")
    return 0.1 * huber - (logs * target).sum(dim=1)


class Loss:
    """The sum over tasks. A row whose target for a task is all zero does not count in that task."""

    def __init__(self, tasks: Tasks, multilabel: str, device: torch.device) -> None:
        self.tasks, self.multilabel = tasks, multilabel
        self.years = torch.tensor(tasks.years, dtype=torch.float32, device=device)

    def __call__(self, logits: Tensor, targets: Tensor, intervals: Tensor) -> Tensor:
        total = logits.new_zeros((), dtype=torch.float32)
        for task, span in self.tasks.slices.items():
            logs, target = logits[:, span].float().log_softmax(dim=1), targets[:, span]
            if task == "date":
                losses = date_loss(logs, target, self.years, intervals)
            else:
                losses = label_loss(logs, target, self.multilabel)
            total = total + (losses * target.any(dim=1)).mean()
        return total

    def distillation(self, logits: Tensor, teacher: Tensor, temperature: float = 2.0) -> Tensor:
        """Cross-entropy against a teacher's softened answers."""
        pairs = ((logits[:, span].float(), teacher[:, span].float()) for span in self.tasks.slices.values())
        losses = [
            functional.cross_entropy(own / temperature, (other / temperature).softmax(dim=1)) for own, other in pairs
        ]
        return temperature * torch.stack(losses).sum()
