"""Weights into a learner from an earlier model, and out of it into a model's files."""

from collections.abc import Sequence

import numpy as np
import torch

from histclf_plugins.reader.inputs import network_input
from histclf_plugins.reader.train.dataset import Sample
from histclf_plugins.reader.train.loss import Learner
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.export import export, export_float, save_weights
from ocrd_histclf.training.inherit import inherit

CALIBRATION_LINES = 64
DECODER_AXES = {"tokens": {0: "batch"}, "past": {0: "batch", 1: "symbols"}, "memory": {0: "batch", 1: "steps"}}


def take_over(learner: Learner, start: Model) -> None:
    """Loads the weights of `start`, whose alphabet the learner's extends."""
    for name, module in (("network", learner.encoder), ("decoder", learner.decoder)):
        if module is not None:
            inherit(module, start, len(start.config["alphabet"]), len(learner.alphabet), name)


def write_networks(learner: Learner, model: Model, samples: Sequence[Sample]) -> None:
    """The encoder in int8 but for its last layer, whose logits need the precision; a decoder in float."""
    chosen = np.random.default_rng(0).permutation(len(samples))[:CALIBRATION_LINES]
    images = [network_input(samples[index].image[:, :800])[None] for index in chosen]
    examples = [[images[0]], [np.concatenate([images[-1]] * 2)], *([image] for image in images[1:])]
    if learner.decoder is not None:
        save_weights(learner.decoder, model, "decoder")
    # A transformer's sums have too wide a range for eight bits.
    sums = [] if learner.plan.features == "svtr" or learner.plan.sequence == "transformer" else ["Add"]
    export(
        learner.encoder,
        model,
        examples,
        {"images": {0: "batch", 3: "width"}},
        op_types_to_quantize=["Conv", "Relu", "MaxPool", "MatMul", *sums],
        nodes_to_exclude=[f"/{layer}/{node}" for layer in ("head", "memory") for node in ("MatMul", "Add")],
        extra_options={"MatMulConstBOnly": True},
    )
    if learner.decoder is not None:
        steps = [_decoder_example(learner, example[0], 2 + 3 * index) for index, example in enumerate(examples[:3])]
        export_float(learner.decoder, model.path / "decoder.onnx", steps, DECODER_AXES)


def _decoder_example(learner: Learner, images: np.ndarray, length: int) -> list[np.ndarray]:
    with torch.no_grad():
        memory = learner.encoder(torch.from_numpy(images))[-1].numpy()
    past = np.random.default_rng(0).uniform(-1, 1, (len(images), length, learner.plan.state_size))
    return [np.ones((len(images), 1), np.int64), past.astype(np.float32), memory]
