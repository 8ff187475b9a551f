"""Masked image modelling: a transformer learns to name the hidden tiles of a patch."""

from collections.abc import Callable, Iterator
from itertools import islice

import torch
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor, nn
from torch.nn import functional

from histclf_plugins.patches.network import Backbone
from ocrd_histclf.training.augment import enlarged

TOKENS = 512
HIDDEN_SHARE = 0.4


def block_masks(count: int, rows: int, columns: int, device: torch.device) -> Tensor:
    """True for the hidden cells: the top of a smooth random field, which lies in blocks."""
    field = enlarged(torch.rand(count, 1, rows // 2 + 1, columns // 2 + 1, device=device), (rows, columns)).flatten(1)
    return (field.argsort(dim=1).argsort(dim=1) < HIDDEN_SHARE * rows * columns).view(count, 1, rows, columns)


def masked_task(
    student: Backbone, resnet: Backbone, batches: Iterator[tuple[Tensor, Tensor]]
) -> tuple[nn.Module, Callable[[tuple[Tensor, Tensor]], Tensor]]:
    """The module to train and its loss. Tokens are k-means clusters of the cells of a trained ResNet."""

    @torch.no_grad()
    def cells(pixels: Tensor) -> Tensor:
        return functional.normalize(resnet(pixels).float(), dim=1).movedim(1, 3)

    sample = torch.cat([cells(pixels[:64]).flatten(0, 2) for pixels, _ in islice(batches, 8)])
    clusters = MiniBatchKMeans(min(TOKENS, len(sample)), init="random", n_init=1, max_iter=5, random_state=0)
    centres = functional.normalize(torch.tensor(clusters.fit(sample.cpu()).cluster_centers_).to(sample), dim=1)
    head = nn.Conv2d(student.width, len(centres), 1)

    def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
        pixels = batch[0]
        tokens = (cells(pixels) @ centres.T).argmax(dim=3)
        hidden = block_masks(len(tokens), tokens.shape[1], tokens.shape[2], pixels.device)
        guesses = head(student(pixels * (1 - functional.interpolate(hidden.float(), pixels.shape[2:]))))
        return functional.cross_entropy(guesses.float(), tokens.masked_fill(~hidden[:, 0], -100))

    return nn.ModuleList([student, head]), loss
