"""The networks of one recognizer with their loss: CTC, cross-entropy with teacher forcing, or a mix of both."""

from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from histclf_plugins.reader import network
from histclf_plugins.reader.train.batches import Batch


class RecognizerModule(nn.Module):
    def __init__(self, config: Mapping[str, Any], frozen: int = 0) -> None:
        super().__init__()
        self.alphabet = list(config["alphabet"])
        self.encoder = network.encoder(config)
        self.plan = self.encoder.plan
        self.decoder = network.decoder(config) if self.plan.has_decoder else None
        encoder = self.encoder
        layers = [encoder.rectification, *encoder.features, encoder.collapse, *encoder.sequence]
        self.frozen = layers[: frozen + 1] if frozen else []
        self.keeps_features = frozen >= len(encoder.features) + 1 + encoder.shown
        """Whether all layers are frozen whose output other models are fitted to."""
        for layer in self.frozen:
            layer.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        """Frozen layers keep the statistics of their batch norms too."""
        super().train(mode)
        for layer in self.frozen:
            layer.eval()
        return self

    def forward(self, batch: Batch) -> Tensor:
        steps = self.encoder.stages(batch.images)[-1]
        if self.decoder is None:
            return self._ctc(steps, batch)
        loss = (1 - self.plan.ctc_weight) * self._cross_entropy(self.decoder, steps, batch)
        return loss + self.plan.ctc_weight * self._ctc(steps, batch) if self.plan.has_ctc else loss

    def _ctc(self, steps: Tensor, batch: Batch) -> Tensor:
        logits = self.encoder.logits(steps).float()
        if "s" in self.alphabet and "ſ" in self.alphabet:
            logits = merge_symbols(logits, self.alphabet.index("s"), self.alphabet.index("ſ"), batch.either_s)
        frames, lengths = [logits.shape[1]] * len(logits), batch.lengths.tolist()
        scores = logits.transpose(0, 1).log_softmax(dim=-1)
        total = functional.ctc_loss(scores, batch.targets, frames, lengths, reduction="sum", zero_infinity=True)
        return total / sum(lengths)

    def _cross_entropy(self, decoder: nn.Module, steps: Tensor, batch: Batch) -> Tensor:
        tokens = functional.pad(batch.targets[:, :-1], (1, 0))
        past = torch.zeros(len(tokens), 1, self.plan.state_size, device=tokens.device)
        logits = decoder(tokens, past, self.encoder.remember(steps))[0]
        after_the_end = functional.pad(tokens[:, 1:] == 0, (1, 0))
        wanted = batch.targets.masked_fill(after_the_end, -100)
        return functional.cross_entropy(logits.flatten(0, 1).float(), wanted.flatten(), label_smoothing=0.05)


def merge_symbols(logits: Tensor, kept: int, other: int, where: Tensor) -> Tensor:
    """In the frames `where`, gives the probability of `other` to `kept`, so that neither is preferred."""
    merged = logits.clone()
    merged[..., kept] = torch.where(where, logits[..., kept].logaddexp(logits[..., other]), logits[..., kept])
    merged[..., other] = logits[..., other].masked_fill(where, -1e4)
    return merged
