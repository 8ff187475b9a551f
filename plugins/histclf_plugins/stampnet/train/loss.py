"""Compares the network's maps with a batch's stamps."""

import torch
from torch import Tensor
from torch.nn import functional

from histclf_plugins.stampnet.maps import STRIDE, UNIT
from histclf_plugins.stampnet.train.batches import Batch
from histclf_plugins.stampnet.train.dataset import UNKNOWN


def rays(outlines: Tensor, centres: Tensor, directions: Tensor) -> Tensor:
    """The distance from each centre to its convex outline along each direction."""
    starts = outlines - centres[..., None, :]
    edges = starts.roll(-1, dims=-2) - starts
    normals = torch.stack([edges[..., 1], -edges[..., 0]], dim=-1)
    approach = (normals[..., None, :] * directions).sum(dim=-1)
    distance = (normals * starts).sum(dim=-1, keepdim=True) / approach
    return torch.where(approach > 1e-4, distance, 1e3).amin(dim=-2).clamp(2, 1e3)


def stamp_loss(maps: tuple[Tensor, ...], batch: Batch, directions: Tensor) -> Tensor:
    logits, outlines, shapes = (values.float().flatten(2).transpose(1, 2) for values in maps)
    steps = (torch.arange(maps[0].shape[-1], device=logits.device) + 0.5) * STRIDE
    cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1).flatten(0, 1)
    centres = batch.outlines.mean(dim=2)
    log_rays = rays(batch.outlines, centres, directions).log()
    radii = log_rays.mean(dim=-1).exp()
    cores = (0.4 * radii).clamp(min=9)
    offsets = centres[:, None] - cells[:, None]
    distances = torch.where(batch.present[:, None], offsets.norm(dim=-1) / cores[:, None], 99)
    distance, slot = distances.min(dim=-1)
    crop = torch.arange(len(slot), device=slot.device)[:, None]
    target = (1.6 - distance).clamp(0, 1)
    # Small stamps cover few cells, and would hardly count without this.
    weight = torch.where(target > 0, 14 / cores[crop, slot], 1)
    near = target * weight
    total = near.sum().clamp(min=1)

    chance = logits[..., 0].detach().sigmoid()
    # On an unchecked page, a confident alarm is more likely an unmarked stamp than an error.
    weight = weight * torch.where((target == 0) & (chance > 0.5) & ~batch.checked[:, None], 0.1, 1)
    heat = functional.binary_cross_entropy_with_logits(logits[..., 0], target, weight, reduction="sum")
    shift = ((centres[crop, slot] - cells) - outlines[..., :2] * UNIT).abs().mean(dim=-1) / radii[crop, slot]
    reach = (log_rays[crop, slot] - (outlines[..., 2:] + torch.tensor(UNIT).log())).abs().mean(dim=-1)
    kind = functional.cross_entropy(
        shapes.transpose(1, 2), batch.shapes[crop, slot], ignore_index=UNKNOWN, reduction="none"
    )
    return (heat + (near * (shift + 2 * reach + 0.2 * kind)).sum()) / total
