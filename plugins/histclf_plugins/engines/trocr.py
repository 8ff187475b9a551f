"""Reads lines with TrOCR, or another image-to-text model of transformers' class `VisionEncoderDecoderModel`."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ocrd_histclf.api import ModelError, Options
from ocrd_histclf.domain import Page, Reading, Scan
from ocrd_histclf.kits.line_images import on_white
from ocrd_histclf.kits.recognition import LineCrop, crop_lines, with_readings
from ocrd_histclf.runtime.files import digest, input_checksum

log = logging.getLogger(__name__)
HEIGHT, MARGIN = 96, 8
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
CONFIG = "config.json"
PARTS = ("*.json", "*.txt", "*.model")
"""A model's files besides its weights: the configuration and the tokenizer."""
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
"""In the order in which transformers prefers them."""


@dataclass(frozen=True)
class Settings:
    beams: int = field(default=1, metadata={"ge": 1, "le": 32})
    """The width of the search. Each further beam costs about as much as the first."""
    max_tokens: int = field(default=128, metadata={"ge": 1, "le": 510})
    """A line that needs more is cut off, with a warning."""
    batch: int = field(default=4, metadata={"ge": 1, "le": 256})
    """Lines that are read at once."""


def find_model(model: Path | None) -> Path:
    """The model's folder. Only a name of the form OWNER/NAME that is no local path is downloaded."""
    if model and (model / CONFIG).is_file():
        return model
    if model and not model.parent.is_dir() and HUB_NAME.fullmatch(model.as_posix()):
        return _download(model.as_posix())
    given = f"{model} is no folder with a {CONFIG}: " if model else ""
    raise ModelError(
        f"{given}the method 'trocr' needs a model's folder, or its name on huggingface.co, "
        "such as microsoft/trocr-base-handwritten"
    )


@cache
def _download(name: str) -> Path:
    """Into the cache of Hugging Face, which also serves it when there is no network."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    log.info("Getting %s from huggingface.co or its local cache", name)
    for weights in WEIGHTS:
        try:
            with disable_progress_bars():
                folder = Path(snapshot_download(name, allow_patterns=[*PARTS, weights]))
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"{name} is no local folder, and cannot be had from huggingface.co: {cause}") from error
        if any(folder.glob(weights)):
            return folder
    raise ModelError(f"{name} on huggingface.co has no weights for transformers")


def identify(model: Path | None) -> str:
    folder = find_model(model)
    if folder != model:
        return f"{model}-{folder.name[:12]}"  # a snapshot's folder is named after its commit
    files = sorted(path for pattern in (*PARTS, *WEIGHTS) for path in folder.glob(pattern) if path.is_file())
    return f"{'_'.join(folder.resolve().name.split())}-{digest(*map(input_checksum, files))[:12]}"


class TrOCR:
    def __init__(self, options: Options) -> None:
        self.settings, self.threads = options.settings(Settings), options.threads
        self.device = options.device if options.device.startswith("cuda") else "cpu"
        self.folder = find_model(options.model)

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        """The processor, which scales images and decodes tokens, and the network."""
        import torch
        import transformers

        torch.set_num_threads(self.threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            processor = transformers.TrOCRProcessor.from_pretrained(self.folder, local_files_only=True)
            network = transformers.VisionEncoderDecoderModel.from_pretrained(self.folder, local_files_only=True)
        except Exception as error:
            raise ModelError(f"{self.folder} is no TrOCR model that transformers can load: {error}") from error
        if len(processor.tokenizer) <= len(processor.tokenizer.all_special_ids):
            raise ModelError(f"{self.folder} lacks its tokenizer: save the model's TrOCRProcessor into it")
        return processor, network.to(self.device).eval()

    def recognize(self, pages: Sequence[tuple[Scan, Page]]) -> list[Page]:
        return [self._recognize(*crop_lines(scan, page, HEIGHT)) for scan, page in pages]

    def _recognize(self, crops: Sequence[LineCrop], page: Page) -> Page:
        size = self.settings.batch
        results = [result for start in range(0, len(crops), size) for result in self._read(crops[start : start + size])]
        if cut := [crop.line.id for crop, (_, ended) in zip(crops, results, strict=True) if not ended]:
            page = replace(page, warnings=(*page.warnings, f"cut off at `max_tokens`: {', '.join(cut)}"))
        return with_readings(page, crops, [reading for reading, _ in results])

    def _read(self, crops: Sequence[LineCrop]) -> Iterator[tuple[Reading, bool]]:
        """Each line's text, with the mean probability of its tokens, and whether the model came to its end."""
        processor, network = self.loaded
        images = [Image.fromarray(on_white(crop.image, MARGIN)).convert("RGB") for crop in crops]
        output = network.generate(
            processor(images=images, return_tensors="pt").pixel_values.to(self.device, network.dtype),
            max_new_tokens=self.settings.max_tokens,
            num_beams=self.settings.beams,
            do_sample=False,
            use_cache=True,
            output_scores=True,
            return_dict_in_generate=True,
        )
        beams = getattr(output, "beam_indices", None)
        scores = network.compute_transition_scores(output.sequences, output.scores, beams, normalize_logits=True)
        for tokens, logs in zip(output.sequences[:, 1:].cpu().numpy(), scores.float().cpu().numpy(), strict=True):
            is_text = ~np.isin(tokens, processor.tokenizer.all_special_ids)
            text = unicodedata.normalize("NFC", " ".join(processor.tokenizer.decode(tokens[is_text].tolist()).split()))
            confidence = round(float(np.exp(logs[np.flatnonzero(is_text)]).mean()), 4) if text else 0.0
            yield Reading(text, confidence), not is_text[-1]
