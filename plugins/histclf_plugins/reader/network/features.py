"""The feature stage: from a line image to a map at an eighth of its height."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from histclf_plugins.reader.architecture import Architecture
from histclf_plugins.reader.network.layers import Mixing, positions, residual
from ocrd_histclf.api import InputError
from ocrd_histclf.training.layers import convolution


def _vgg(channels: int, _index: int) -> nn.Module:
    return convolution(channels, channels)


def _resnet(channels: int, _index: int) -> nn.Module:
    branch = convolution(channels, channels), convolution(channels, channels, relu=False)
    return nn.Sequential(residual(*branch), nn.ReLU(inplace=True))


def _mobilenet(channels: int, _index: int) -> nn.Module:
    wide = 3 * channels
    return residual(
        convolution(channels, wide, 1), convolution(wide, wide, groups=wide), convolution(wide, channels, 1, relu=False)
    )


class _Svtr(nn.Module):
    """Self-attention among the cells of the map: within 7 x 11 cells in even blocks, among all in odd ones."""

    def __init__(self, channels: int, index: int) -> None:
        super().__init__()
        if channels % 32:
            raise InputError("svtr needs its second and third channels in multiples of 32")
        self.local = index % 2 == 0
        self.position = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.mixing = Mixing(channels, 0.0)

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        cells = torch.arange(height * width, device=x.device)
        rows, columns = cells // width, cells % width
        tokens = (x + self.position(x)).flatten(2).transpose(1, 2)
        if self.local:
            tokens = self.mixing(
                tokens, ((rows[:, None] - rows).abs() <= 3) & ((columns[:, None] - columns).abs() <= 5)
            )
        else:
            tokens = self.mixing(tokens + 0.1 * positions(columns, self.position.in_channels))
        return tokens.transpose(1, 2).reshape(batch, channels, height, width)


BLOCKS: dict[str, Callable[[int, int], nn.Module]] = {
    "vgg": _vgg,
    "resnet": _resnet,
    "mobilenet": _mobilenet,
    "svtr": _Svtr,
}


def feature_stage(plan: Architecture) -> nn.Sequential:
    layers: list[nn.Module] = [convolution(1, plan.channels[0], 5, 2)]
    for level, stride in enumerate([(2, 2), (2, plan.stride // 4)]):
        inputs, outputs = plan.channels[level : level + 2]
        if plan.features == "vgg":
            layers += [nn.MaxPool2d(stride), convolution(inputs, outputs)]
        else:
            layers.append(convolution(inputs, outputs, 3, stride))
        layers += [BLOCKS[plan.features](outputs, index) for index in range(plan.blocks[level])]
    return nn.Sequential(*layers)
