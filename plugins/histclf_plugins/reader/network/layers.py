"""Building blocks that several stages use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ocrd_histclf.training.layers import Residual

HEAD_SIZE = 32


def residual(*branch: nn.Module) -> Residual:
    return Residual(0.2, branch=nn.Sequential(*branch))


def recur(layer: nn.RNNBase, steps: Tensor, *state: Tensor) -> Tensor:
    """Runs a recurrent layer in full precision: under autocast, cuDNN's half floats lose the small gradients."""
    with torch.autocast(steps.device.type, enabled=False):
        return layer(steps.float(), *state)[0]


def positions(index: Tensor, size: int) -> Tensor:
    """Sinusoids for each of `index`, so that no length is too long."""
    rates = 2000.0 ** (-torch.arange(size // 2, device=index.device) / (size // 2))
    angles = index[:, None].float() * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def heads(x: Tensor) -> Tensor:
    """(batch, steps, size) as (batch, heads, steps, HEAD_SIZE)."""
    return x.reshape(x.shape[0], x.shape[1], -1, HEAD_SIZE).transpose(1, 2)


def attend(queries: Tensor, pairs: Tensor, allowed: Tensor | None = None) -> Tensor:
    """Multi-head attention. `pairs` holds the keys and the values side by side."""
    keys, values = pairs.chunk(2, dim=-1)
    mixed = functional.scaled_dot_product_attention(heads(queries), heads(keys), heads(values), allowed)
    return mixed.transpose(1, 2).flatten(2)


def perceptron(size: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(size), nn.Linear(size, 3 * size), nn.ReLU(), nn.Linear(3 * size, size), nn.Dropout(dropout)
    )


class Mixing(nn.Module):
    """A transformer encoder layer on (batch, steps, size)."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.queries, self.pairs = nn.LayerNorm(size), nn.Linear(size, size), nn.Linear(size, 2 * size)
        self.out = nn.Sequential(nn.Linear(size, size), nn.Dropout(dropout))
        self.perceptron = perceptron(size, dropout)

    def forward(self, x: Tensor, allowed: Tensor | None = None) -> Tensor:
        normed = self.norm(x)
        x = x + self.out(attend(self.queries(normed), self.pairs(normed), allowed))
        return x + self.perceptron(x)
