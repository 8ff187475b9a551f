"""The description of a recognizer: a choice and its sizes for each of the four stages, and the form of its input."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.kits.line_images import INK, PAPER

SHIPPED = Path(__file__).with_name("architectures")
FRAME = 4
"""Columns of the line image for each CTC frame."""
LEAD = 8
"""Columns of paper before the line; at least as many follow it."""
WIDTH_STEP = 32


@dataclass(frozen=True)
class Architecture:
    height: int = 40
    """Rows of the line image; a multiple of 8."""
    rectification: Literal["none", "tps"] = "none"
    features: Literal["vgg", "resnet", "mobilenet", "svtr"] = "resnet"
    channels: tuple[int, int, int] = (32, 64, 128)
    """At a half, a quarter and an eighth of the height."""
    blocks: tuple[int, int] = (1, 2)
    """At a quarter and at an eighth of the height."""
    stride: Literal[4, 8] = 8
    """Columns of the image for each step of the sequence."""
    size: int = 320
    """Numbers for each step; a multiple of 32."""
    sequence: Literal["none", "convolution", "bilstm", "transformer"] = "convolution"
    layers: int = 6
    prediction: Literal["ctc", "attention", "transformer"] = "ctc"
    """CTC, a recurrent decoder with attention, or a transformer decoder."""
    decoder_layers: int = 2
    ctc_weight: float = 0.0
    """With a decoder, the share of the loss that is CTC on the encoder."""
    dropout: float = 0.1

    def __post_init__(self) -> None:
        if self.height < 16 or self.height % 8:
            raise InputError("the architecture's height must be a multiple of 8, from 16 up")
        if min(self.size, *self.channels) < 16 or self.size % 32 or any(count % 16 for count in self.channels):
            raise InputError("the architecture's size must be a multiple of 32, and its channels multiples of 16")
        if min(self.blocks) < 0 or min(self.layers, self.decoder_layers) < 1:
            raise InputError("the architecture needs at least one of `layers`, and no negative number of `blocks`")
        if not (0 <= self.ctc_weight < 1 and 0 <= self.dropout < 1):
            raise InputError("the architecture's ctc_weight and dropout must be at least 0 and below 1")

    @property
    def has_decoder(self) -> bool:
        return self.prediction != "ctc"

    @property
    def state_size(self) -> int:
        """Numbers that the decoder keeps of each symbol it has emitted."""
        return self.decoder_layers * self.size * (2 if self.prediction == "transformer" else 1)

    @property
    def sees_whole_line(self) -> bool:
        local = self.rectification == "none" and self.features != "svtr" and self.sequence in ("none", "convolution")
        return self.has_decoder or not local

    @property
    def has_ctc(self) -> bool:
        return not self.has_decoder or self.ctc_weight > 0


def padded_width(image: np.ndarray) -> int:
    """It depends on the line alone, so that a line's batch mates cannot change its reading."""
    return -(-(image.shape[1] + 2 * LEAD) // WIDTH_STEP) * WIDTH_STEP


def network_input(image: np.ndarray) -> np.ndarray:
    """(1, height, padded width), with paper at 0 and ink at 1."""
    padded = np.zeros((1, len(image), padded_width(image)), np.float32)
    padded[0, :, LEAD : LEAD + image.shape[1]] = (image.astype(np.float32) - PAPER) / (INK - PAPER)
    return padded
