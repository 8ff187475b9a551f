"""The torch networks: a backbone from timm, self-attention pooling, and a linear head for each task."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import timm
import torch
from timm.models.vgg import VGG
from torch import Tensor, nn

from histclf_plugins.patches.tasks import LINE_BACKBONE, Tasks

LINE_LAYERS: list[Any] = [32, "M", 64, "M", 128, 128, "M", 192, 192, 192]


def standardised(patches: Tensor) -> Tensor:
    """Each patch at zero mean and unit contrast, which takes away the tone of the paper and of the scanner."""
    pixels = patches.float()
    centred = pixels - pixels.mean((1, 2, 3), keepdim=True)
    return centred / centred.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=4.0)


class Backbone(nn.Module):
    """A feature map with cells of 16 pixels, or of 8 for lines. Of a ResNet that leaves out the last stage."""

    def __init__(self, name: str, size: Sequence[int], channels: int, pretrained: bool | Path) -> None:
        super().__init__()
        common: dict[str, Any] = {"in_chans": channels, "pretrained": bool(pretrained)}
        if isinstance(pretrained, Path):
            weights = {"file": str(pretrained / f"{name}.safetensors")}
            common |= {"pretrained_cfg_overlay": weights, "pretrained_strict": False}
        self.is_transformer = name.startswith("vit")
        if name == LINE_BACKBONE:
            self.body = VGG(LINE_LAYERS, 0, channels, norm_layer=nn.BatchNorm2d, mlp_ratio=0.1).features
            self.width = LINE_LAYERS[-1]
        elif self.is_transformer:
            self.body = timm.create_model(name, img_size=tuple(size), num_classes=0, **common)
            self.width = self.body.embed_dim
        else:
            self.body = timm.create_model(name, features_only=True, out_indices=(-2,), **common)
            self.width = self.body.feature_info.channels()[0]

    def forward(self, pixels: Tensor) -> Tensor:
        if self.is_transformer:
            tokens = self.body.forward_features(pixels)[:, self.body.num_prefix_tokens :]
            return tokens.transpose(1, 2).reshape(-1, self.width, *self.body.patch_embed.grid_size)
        cells = self.body(pixels)
        return cells[0] if isinstance(cells, list) else cells


class Member(nn.Module):
    """With no attention `heads`, the cells are averaged."""

    def __init__(self, backbone: Backbone, heads: int, outputs: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.scorer = nn.Linear(backbone.width, heads, bias=False) if heads else None
        self.dropout = nn.Dropout(0.2)
        self.head = nn.Linear(backbone.width * max(heads, 1), outputs)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits, the pooled features, and the attention on each cell."""
        features = self.backbone(pixels)
        cells = features.flatten(2).transpose(1, 2)
        scores = self.scorer(cells) if self.scorer else torch.zeros_like(cells[..., :1])
        weights = scores.transpose(1, 2).softmax(dim=2)
        pooled = (weights @ cells).flatten(1)
        return self.head(self.dropout(pooled)), pooled, weights.mean(dim=1).reshape(-1, *features.shape[2:])


class Ensemble(nn.Module):
    """Takes 8-bit patches, and gives the mean of its members' logits and attention, and all their features."""

    def __init__(self, members: Sequence[Member]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pixels = standardised(patches)
        logits, features, attention = zip(*(member(pixels) for member in self.members), strict=True)
        return torch.stack(logits).mean(dim=0), torch.cat(features, dim=1), torch.stack(attention).mean(dim=0)


def member(config: Mapping[str, Any], view: str, pretrained: bool | Path = False, backbone: str = "") -> Member:
    shape = config["views"][view]
    body = Backbone(backbone or shape["backbone"], shape["size"], 3 if config["colour"] else 1, pretrained)
    return Member(body, shape["heads"], Tasks(config["classes"]).size)


def build(config: Mapping[str, Any], view: str) -> Ensemble:
    return Ensemble([member(config, view) for _ in range(config["views"][view]["members"])])


def build_patches(config: Mapping[str, Any]) -> Ensemble:
    return build(config, "patches")


def build_lines(config: Mapping[str, Any]) -> Ensemble:
    return build(config, "lines")
