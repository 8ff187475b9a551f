"""The sequence stage: context along the line. Each layer maps (batch, size, 1, steps) to the same shape."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from histclf_plugins.reader.architecture import Architecture
from histclf_plugins.reader.network.layers import Mixing, positions, recur, residual
from ocrd_histclf.training.layers import convolution


def _convolution(plan: Architecture, index: int) -> nn.Module:
    branch = (
        convolution(plan.size, plan.size, (1, 3), dilation=1 + index % 3),
        nn.Dropout(plan.dropout),
        convolution(plan.size, plan.size, (1, 3), relu=False),
    )
    return nn.Sequential(residual(*branch), nn.ReLU(inplace=True))


class _BiLstm(nn.Module):
    def __init__(self, plan: Architecture, _index: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(plan.size, plan.size // 2, bidirectional=True)
        self.dropout = nn.Dropout(plan.dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(recur(self.lstm, x[:, :, 0].permute(2, 0, 1))).permute(1, 2, 0)[:, :, None]


class _Transformer(nn.Module):
    def __init__(self, plan: Architecture, index: int) -> None:
        super().__init__()
        self.size, self.first, self.mixing = plan.size, index == 0, Mixing(plan.size, plan.dropout)
        self.norm = nn.LayerNorm(plan.size) if index == plan.layers - 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        steps = x[:, :, 0].transpose(1, 2)
        if self.first:
            steps = steps + positions(torch.arange(steps.shape[1], device=x.device), self.size)
        return self.norm(self.mixing(steps)).transpose(1, 2)[:, :, None]


LAYERS: dict[str, Callable[[Architecture, int], nn.Module]] = {
    "none": nn.Identity,
    "convolution": _convolution,
    "bilstm": _BiLstm,
    "transformer": _Transformer,
}


def sequence_stage(plan: Architecture) -> nn.Sequential:
    return nn.Sequential(*(LAYERS[plan.sequence](plan, index) for index in range(plan.layers)))
