"""The building blocks of all our own networks."""

from torch import Tensor, nn

Pair = int | tuple[int, int]


def convolution(
    inputs: int,
    outputs: int,
    kernel: Pair = 3,
    stride: Pair = 1,
    dilation: int = 1,
    relu: bool = True,
    padding: Pair | None = None,
    groups: int = 1,
) -> nn.Sequential:
    """Convolution, batch norm and ReLU, which ONNX Runtime runs as one int8 operation. Odd kernels keep the size."""
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    if padding is None:
        padding = dilation * (height - 1) // 2, dilation * (width - 1) // 2
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), *([nn.ReLU(inplace=True)] if relu else []))


class Residual(nn.Module):
    """Adds a branch of named parts to its input. Its last batch norm starts at `gain`, so that deep stacks train."""

    def __init__(self, gain: float, relu: bool = False, **parts: nn.Module) -> None:
        super().__init__()
        self.relu = relu
        for name, part in parts.items():
            self.add_module(name, part)
        nn.init.constant_([*self.modules()][-1].weight, gain)

    def forward(self, features: Tensor) -> Tensor:
        branch = features
        for part in self.children():
            branch = part(branch)
        return (features + branch).relu() if self.relu else features + branch
