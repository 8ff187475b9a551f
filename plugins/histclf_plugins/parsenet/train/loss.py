"""Compares the network's maps with the true ones, to learn and to score."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from histclf_plugins.parsenet.maps import Map
from histclf_plugins.parsenet.train.batches import Batch

IMPORTANCE = {
    **{Map.CORE: 4.0, Map.END: 4.0, Map.TEXT: 0.5, Map.BORDER: 0.5, Map.PICTURE: 0.5},
    **{Map.UPWARD: 0.5, Map.DOWNWARD: 0.5, Map.ABOVE: 1.5, Map.BELOW: 1.5, Map.SIZE: 1.0, Map.BASELINE: 1.5},
}


def losses(maps: torch.Tensor, batch: Batch) -> torch.Tensor:
    """For each map: cross-entropy over all cells, or the mean absolute error inside lines."""
    maps, split = maps.float(), Map.ABOVE
    wrong = functional.binary_cross_entropy_with_logits(
        maps[:, :split], batch.targets[:, :split], batch.weights[:, :split], reduction="none"
    )
    off = (maps[:, split:] - batch.targets[:, split:]).abs() * batch.weights[:, split:]
    return torch.cat([wrong.mean((0, 2, 3)), off.mean((0, 2, 3)) / batch.weights[:, split:].mean().clamp(min=0.05)])


@torch.no_grad()
def held_out_scores(network: torch.nn.Module, batches: Sequence[Batch]) -> dict[str, float]:
    """The F-measure of the cells of line cores, and the relative error of the lines' size."""
    sums = np.zeros(4)
    for stored in batches:
        batch = Batch(*(part.to(next(network.parameters()).device) for part in stored))
        maps, weights = network(batch.images), batch.weights
        found, true = maps[:, Map.CORE] > 0, batch.targets[:, Map.CORE] > 0.5
        counted, off = weights[:, Map.CORE] > 0, (maps - batch.targets).abs() * weights
        parts = 2 * (found & true) * counted, (found.int() + true) * counted, off[:, Map.SIZE], weights[:, Map.SIZE]
        sums += [float(part.sum()) for part in parts]
    return {"core_f": round(100 * sums[0] / max(sums[1], 1), 2), "size_error": round(sums[2] / max(sums[3], 1), 4)}
