"""Going on from a model whose list of classes is being extended."""

import torch

from ocrd_histclf.runtime.gpu import stored_weights
from ocrd_histclf.runtime.model import Model


def inherit(network: torch.nn.Module, start: Model, known: int, classes: int, name: str = "network") -> None:
    """Load the weights of `start`. In those with a row for each class, a new class starts as the mean of the known."""
    weights = stored_weights(start, name)
    for key, own in network.state_dict().items():
        if weights[key].shape != own.shape:
            rows = weights[key].unflatten(0, (-1, known))
            added = rows.mean(dim=1, keepdim=True).repeat_interleave(classes - known, dim=1)
            weights[key] = torch.cat([rows, added], dim=1).flatten(0, 1)
    network.load_state_dict(weights)
