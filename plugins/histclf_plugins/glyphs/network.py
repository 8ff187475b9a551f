"""A small CNN for single glyphs."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from histclf_plugins.glyphs.cutting import SIZE
from ocrd_histclf.training.layers import convolution


class GlyphNet(nn.Module):
    """One halving convolution for each of the config's `channels`, each but the first with a second one after it."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs, side = 1, SIZE
        for channels in config["channels"]:
            for stride in (2, 1) if layers else (2,):
                layers += convolution(inputs, channels, stride=stride)
                inputs = channels
            side = (side + 1) // 2
        hidden = config["hidden"]
        layers += [*convolution(inputs, hidden, side, padding=0), nn.Flatten()]
        self.features, self.head = nn.Sequential(*layers), nn.Linear(hidden, len(config["letters"]))

    def forward(self, glyphs: Tensor) -> tuple[Tensor, Tensor]:
        """The letters' log probabilities, and the features that they are drawn from."""
        features = self.features(glyphs)
        return self.head(features).float().log_softmax(dim=1), features
