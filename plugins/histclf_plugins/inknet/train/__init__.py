"""Trains the binarizer on pages with ink masks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from histclf_plugins.inknet.inference import MULTIPLE, InkNet
from histclf_plugins.inknet.network import build
from histclf_plugins.inknet.train.augment import degraded
from histclf_plugins.inknet.train.crops import PagePool
from ocrd_histclf.api import Options
from ocrd_histclf.datasets.ground_truth import Truth
from ocrd_histclf.datasets.masks import find_masks, read_masked_page
from ocrd_histclf.evaluation.metrics import ink_scores, ink_summary
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export
from ocrd_histclf.training.loop import Schedule
from ocrd_histclf.training.settings import Share
from ocrd_histclf.training.trainer import Trainer

AXES = {
    "grey": {0: "batch", 2: "height", 3: "width"},
    "colour": {0: "batch", 2: "rows", 3: "columns"},
    "depth": {0: "batch"},
}


@dataclass(frozen=True)
class Settings:
    width: PositiveInt = 64
    """Channels of every layer."""
    crop: Annotated[int, Field(ge=2 * MULTIPLE, multiple_of=MULTIPLE)] = 256
    batch: PositiveInt = 4
    batches_at_once: PositiveInt = 1
    """How many batches are cut and degraded together. More keep a GPU busy."""
    rate: PositiveFloat | None = None
    """The default is 0.004, or a tenth of that when going on from a model."""
    held_out: Share = 0.1


def ink_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Cross-entropy, and each crop's soft F-measure, so that sparse writing counts as much as dense."""
    ink, axes = logits.sigmoid(), (1, 2, 3)
    slack = 0.01 * mask[0].numel()
    overlap = (2 * (ink * mask).sum(axes) + slack) / (ink.sum(axes) + mask.sum(axes) + slack)
    return functional.binary_cross_entropy_with_logits(logits, mask) + 0.3 * (1 - overlap).mean()


class InkTrainer(Trainer[Settings, Truth]):
    stage, method, settings_class = "binarize", "inknet", Settings
    from_scratch, fine_tuning = Schedule(1000, 4e-3, "muon"), Schedule(1000, 4e-4, "muon", keep_statistics=True)

    def find(self, folders: Sequence[Path]) -> list[Truth]:
        return find_masks(folders)

    def load(self, items: Sequence[Truth], held_out: Sequence[Truth]) -> None:
        pages, self.held_out = self.read(read_masked_page, items), self.read(read_masked_page, held_out)
        self.pool = PagePool(pages, self.device)

    def configure(self, start: Mapping[str, Any]) -> dict[str, Any]:
        return {"width": self.settings.width, **start}

    def build(self) -> nn.Module:
        return build(self.config)

    def batches(self) -> Iterator[tuple[Tensor, ...]]:
        while True:
            tensors = degraded(self.pool.crops(self.settings.batch * self.settings.batches_at_once, self.settings.crop))
            yield from zip(*(tensor.split(self.settings.batch) for tensor in tensors), strict=True)

    def loss(self, batch: tuple[Tensor, ...]) -> Tensor:
        return ink_loss(self.network(*batch[:3]).float(), batch[3])

    def export(self, model: Model) -> None:
        """The examples are degraded crops of several sizes, as inference would pass them."""
        examples = []
        for size in (3, 4, 5, 4, 4, 4):
            grey, colour, depth, _ = degraded(self.pool.crops(size, MULTIPLE * size))
            examples.append([tensor.cpu().numpy() for tensor in (grey.byte(), colour.round().byte(), depth)])
        export(self.network, model, examples, AXES, op_types_to_quantize=["Conv", "Relu", "Add", "Resize"])

    def score(self, model: Model, spent: Mapping[str, float]) -> dict[str, Any]:
        model.save()
        binarizer = InkNet(Options(self.run.stage, model.path, threads=self.run.jobs))
        scores = [(page.document, ink_scores(binarizer.binarize(page.scan), page.ink)) for page in self.held_out]
        return {"training": spent, "held_out": ink_summary(scores)}
