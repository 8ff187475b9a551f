"""The rectification stage: a thin-plate spline, learned with the rest, that evens out the line before it is read."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocrd_histclf.training.layers import convolution

COLUMNS = 10
"""Pairs of control points, along the top and the bottom of the line."""


def _basis(points: Tensor, anchors: Tensor) -> Tensor:
    squares = (points[:, None] - anchors).square().sum(-1)
    return torch.cat([squares * (squares + 1e-6).log(), torch.ones_like(points[:, :1]), points], dim=1)


class ThinPlateSpline(nn.Module):
    """Control points move only up and down, so that a frame still tells where along the line its letter is."""

    spread: Tensor

    def __init__(self, height: int) -> None:
        super().__init__()
        self.locate = nn.Sequential(
            nn.AvgPool2d(2),
            convolution(1, 16, 3, 2),
            convolution(16, 32, 3, 2),
            convolution(32, 32, (height // 8, 7), padding=(0, 3)),
            nn.Conv2d(32, 2, 1),
        )
        for parameter in self.locate[-1].parameters():
            nn.init.zeros_(parameter)
        anchors = torch.cartesian_prod(torch.tensor([-1.0, 1.0]), torch.linspace(-1, 1, COLUMNS)).double()
        affine = torch.cat([_basis(anchors, anchors)[:, -3:].T, torch.zeros(3, 3)], dim=1)
        weights = torch.linalg.inv(torch.cat([_basis(anchors, anchors), affine]))[:, : len(anchors)]
        # The spline is smooth: it is worked out once, on a coarse grid that is then stretched over each image.
        coarse = torch.cartesian_prod(torch.linspace(-1, 1, 8), torch.linspace(-1, 1, 8 * COLUMNS)).double()
        self.register_buffer("spread", (_basis(coarse, anchors) @ weights).T.float(), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        batch, _, height, width = images.shape
        wishes = self.locate(images)[:, :, 0].float()
        stations = torch.arange(wishes.shape[2], device=images.device) * (COLUMNS - 1.0) / wishes.shape[2]
        nearness = (-(stations[:, None] - torch.arange(COLUMNS, device=images.device)).square()).softmax(dim=0)
        shifts = 0.5 * (wishes @ nearness).tanh().flatten(1)
        field = (shifts @ self.spread).float().reshape(batch, 1, 8, 8 * COLUMNS)
        field = functional.interpolate(field, (height, width), mode="bilinear", align_corners=True)[:, 0]
        x, y = (torch.arange(side, device=images.device) * 2.0 / (side - 1) - 1 for side in (width, height))
        grid = torch.stack([x.expand_as(field), y[:, None] + field], dim=-1)
        return functional.grid_sample(images, grid, align_corners=True)
