"""Writes the trained networks into a model's files."""

from collections.abc import Sequence

import numpy as np
import torch

from histclf_plugins.reader.architecture import network_input
from histclf_plugins.reader.train.dataset import Sample
from histclf_plugins.reader.train.loss import RecognizerModule
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export, export_float, save_weights

CALIBRATION_LINES = 64
DECODER_AXES = {"tokens": {0: "batch"}, "past": {0: "batch", 1: "symbols"}, "memory": {0: "batch", 1: "steps"}}


def write_networks(module: RecognizerModule, model: Model, samples: Sequence[Sample]) -> None:
    """The encoder in int8 but for its last layer, whose logits need the precision; a decoder in float."""
    chosen = np.random.default_rng(0).permutation(len(samples))[:CALIBRATION_LINES]
    images = [network_input(samples[index].image[:, :800])[None] for index in chosen]
    examples = [[images[0]], [np.concatenate([images[-1]] * 2)], *([image] for image in images[1:])]
    if module.decoder is not None:
        save_weights(module.decoder, model, "decoder")
    # A transformer's sums have too wide a range for eight bits.
    sums = [] if module.plan.features == "svtr" or module.plan.sequence == "transformer" else ["Add"]
    export(
        module.encoder,
        model,
        examples,
        {"images": {0: "batch", 3: "width"}},
        fold=module.plan.rectification == "none" and module.plan.features == "resnet",
        op_types_to_quantize=["Conv", "Relu", "MaxPool", "MatMul", *sums],
        nodes_to_exclude=[f"/{layer}/{node}" for layer in ("head", "memory") for node in ("MatMul", "Add")],
        extra_options={"MatMulConstBOnly": True},
    )
    if module.decoder is not None:
        steps = [_decoder_example(module, example[0], 2 + 3 * index) for index, example in enumerate(examples[:3])]
        export_float(module.decoder, model.path / "decoder.onnx", steps, DECODER_AXES)


def _decoder_example(module: RecognizerModule, images: np.ndarray, length: int) -> list[np.ndarray]:
    with torch.no_grad():
        memory = module.encoder(torch.from_numpy(images))[-1].numpy()
    past = np.random.default_rng(0).uniform(-1, 1, (len(images), length, module.plan.state_size))
    return [np.ones((len(images), 1), np.int64), past.astype(np.float32), memory]
