"""Prediction by attention: decoders that emit one symbol after another. Symbol 0 both starts and ends a line.

A decoder is given `tokens` (batch, n), its `past` (batch, 1 + symbols so far, state) and the encoder's `memory`.
It returns logits for the symbol after each token, what to add to `past`, and the step that it looked at most.
Training passes the whole true text at once (teacher forcing); reading passes one token at a time.
"""

import torch
from torch import Tensor, nn

from histclf_plugins.reader.architecture import Architecture
from histclf_plugins.reader.network.layers import attend, heads, perceptron, positions, recur


class Decoder(nn.Module):
    def __init__(self, plan: Architecture, symbols: int) -> None:
        super().__init__()
        self.size = plan.size
        self.embedding = nn.Embedding(symbols, plan.size)
        layer = _Recurrent if plan.prediction == "attention" else _SelfAttention
        self.layers = nn.ModuleList(_Layer(layer(plan.size), plan) for _ in range(plan.decoder_layers))
        self.head = nn.Sequential(nn.LayerNorm(plan.size), nn.Linear(plan.size, symbols))

    def forward(self, tokens: Tensor, past: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        index = torch.arange(tokens.shape[1], device=tokens.device) + past.shape[1] - 1
        x, states, count = self.embedding(tokens) + positions(index, self.size), [], len(self.layers)
        for layer, own_past, pairs in zip(self.layers, past.chunk(count, -1), memory.chunk(count, -1), strict=True):
            x, state, queries = layer(x, own_past, pairs)
            states.append(state)
        attention = heads(queries[:, -1:]) @ heads(pairs[..., : self.size]).transpose(2, 3) / 32**0.5
        return self.head(x), torch.cat(states, dim=-1), attention.softmax(-1).mean(dim=(1, 2))


class _Layer(nn.Module):
    def __init__(self, history: nn.Module, plan: Architecture) -> None:
        super().__init__()
        self.norm, self.history = nn.LayerNorm(plan.size), history
        self.queries = nn.Sequential(nn.LayerNorm(plan.size), nn.Linear(plan.size, plan.size))
        self.out = nn.Sequential(nn.Linear(plan.size, plan.size), nn.Dropout(plan.dropout))
        self.perceptron = perceptron(plan.size, plan.dropout)

    def forward(self, x: Tensor, past: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        context, state = self.history(self.norm(x), past)
        x = x + context
        queries = self.queries(x)
        x = x + self.out(attend(queries, pairs))
        return x + self.perceptron(x), state, queries


class _SelfAttention(nn.Module):
    """Attends to all earlier symbols. Its state is their keys and values."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.queries, self.pairs, self.out = nn.Linear(size, size), nn.Linear(size, 2 * size), nn.Linear(size, size)

    def forward(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        state = self.pairs(x)
        pairs = torch.cat([past.to(state.dtype), state], dim=1)
        own = torch.arange(x.shape[1], device=x.device) + past.shape[1]
        earlier = torch.arange(pairs.shape[1], device=x.device) <= own[:, None]
        return self.out(attend(self.queries(x), pairs, earlier)), state


class _Recurrent(nn.Module):
    """A GRU over the earlier symbols. Its state is its output."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.gru = nn.GRU(size, size)

    def forward(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        state = recur(self.gru, x.transpose(0, 1), past[None, :, -1].contiguous()).transpose(0, 1)
        return state, state
