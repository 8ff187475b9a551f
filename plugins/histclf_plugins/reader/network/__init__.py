"""The recognizer as torch modules: an encoder of three stages with a CTC head and, if wanted, a decoder."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from histclf_plugins.reader.architecture import FRAME, Architecture
from histclf_plugins.reader.network.decoders import Decoder
from histclf_plugins.reader.network.features import feature_stage
from histclf_plugins.reader.network.layers import positions
from histclf_plugins.reader.network.rectification import ThinPlateSpline
from histclf_plugins.reader.network.sequence import sequence_stage
from ocrd_histclf.training.layers import convolution


class Encoder(nn.Module):
    """Takes (batch, 1, height, width) with paper at 0 and ink at 1, the width a multiple of 8."""

    def __init__(self, plan: Architecture, symbols: int) -> None:
        super().__init__()
        self.plan, self.symbols = plan, symbols
        self.rectification = ThinPlateSpline(plan.height) if plan.rectification == "tps" else nn.Identity()
        self.features = feature_stage(plan)
        self.collapse = convolution(plan.channels[-1], plan.size, (plan.height // 8, 1), padding=0)
        self.sequence = sequence_stage(plan)
        self.shown = len(self.sequence) // 2
        """So many layers of the sequence stage lead to the last output that shows the line's style."""
        self.dropout = nn.Dropout(plan.dropout)
        if plan.has_ctc:
            self.head = nn.Linear(plan.size, symbols * (plan.stride // FRAME))
        if plan.has_decoder:
            self.memory = nn.Linear(plan.size, 2 * plan.size * plan.decoder_layers)

    def stages(self, images: Tensor) -> list[Tensor]:
        """The steps (batch, steps, size) after the features, half of the sequence stage, and all of it."""
        seen = self.collapse(self.features(self.rectification(images)))
        middle = self.sequence[: self.shown](seen)
        return [x[:, :, 0].transpose(1, 2) for x in (seen, middle, self.sequence[self.shown :](middle))]

    def logits(self, steps: Tensor) -> Tensor:
        """(batch, frames, symbols), one frame for every `FRAME` columns."""
        return self.head(self.dropout(steps)).reshape(steps.shape[0], -1, self.symbols)

    def remember(self, steps: Tensor) -> Tensor:
        """The keys and values for each layer of the decoder."""
        return self.memory(steps + positions(torch.arange(steps.shape[1], device=steps.device), self.plan.size))

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """Two layers that show the line's style, then the frames' probabilities, the decoder's memory, or both."""
        *outputs, steps = self.stages(images)
        if self.plan.has_ctc:
            outputs.append(self.logits(steps).softmax(dim=-1))
        if self.plan.has_decoder:
            outputs.append(self.remember(steps))
        return tuple(outputs)


def encoder(config: Mapping[str, Any]) -> Encoder:
    return Encoder(Architecture(**config["architecture"]), len(config["alphabet"]))


def decoder(config: Mapping[str, Any]) -> Decoder:
    return Decoder(Architecture(**config["architecture"]), len(config["alphabet"]))
