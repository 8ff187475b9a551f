"""Turns a trained torch module into a model's files: float weights, and an int8 ONNX graph checked against torch."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from ocrd_histclf.api import ModelError
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.runtime.gpu import as_tuple
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import onnx_engine
from ocrd_histclf.training.stem import fold_stem

Inputs = Sequence[np.ndarray]


def save_weights(network: torch.nn.Module, model: Model, name: str = "network") -> None:
    """Store the weights, matrices in half precision, and leave the network holding exactly what was stored."""
    state = {key: value.half() if value.ndim > 1 else value for key, value in network.state_dict().items()}
    network.load_state_dict(state)
    model.save_arrays(name, {key: value.cpu().numpy() for key, value in state.items()})


def export(
    network: torch.nn.Module,
    model: Model,
    examples: Sequence[Inputs],
    axes: Mapping[str, Mapping[int, str]],
    name: str = "network",
    fold: bool = False,
    **quantize: Any,
) -> None:
    """Write `<name>.safetensors` and `<name>.onnx` into the model's folder.

    `axes` names the inputs in order, each with its variable axes. `examples` are real inputs of several
    shapes: the first is traced, the first three must give torch's answers, and all set the int8 ranges.
    `quantize` overrides arguments of ONNX Runtime's `quantize_static`. `fold` applies `fold_stem`.
    """
    save_weights(network.cpu().eval(), model, name)
    with TemporaryDirectory() as folder:
        exact, small = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        export_float(network, exact, examples, axes)
        _quantize(exact, small, [dict(zip(axes, example, strict=True)) for example in examples], quantize)
        graph = onnx.load(small)
        if fold:
            fold_stem(graph)
        write_atomically(model.path / f"{name}.onnx", graph.SerializeToString())


def export_float(
    network: torch.nn.Module, path: Path, examples: Sequence[Inputs], axes: Mapping[str, Mapping[int, str]]
) -> None:
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = tuple(map(torch.tensor, examples[0]))
        torch.onnx.export(
            network, traced, path, input_names=list(axes), dynamic_axes=axes, opset_version=18, dynamo=False
        )
        engine = onnx_engine(path)
        for example in examples[:3]:
            for expected, found in zip(as_tuple(network(*map(torch.tensor, example))), engine(*example), strict=True):
                tolerance = 1e-3 * max(1.0, float(expected.abs().max()))
                if expected.shape != found.shape or not np.allclose(expected.numpy(), found, atol=tolerance):
                    raise ModelError(f"ONNX and torch disagree on an input of shape {example[0].shape}")


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterator[dict[str, np.ndarray]]) -> None:
        self.feeds = feeds

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def _quantize(exact: Path, small: Path, feeds: list[dict[str, np.ndarray]], overrides: Mapping[str, Any]) -> None:
    # Weights get 7 bits, so that u8 x s8 products cannot saturate on processors without VNNI.
    arguments = {
        "quant_format": quantization.QuantFormat.QDQ,
        "activation_type": quantization.QuantType.QUInt8,
        "weight_type": quantization.QuantType.QInt8,
        "per_channel": True,
        "reduce_range": True,
    }
    logging.disable(logging.WARNING)
    try:
        quantization.quant_pre_process(exact, exact, skip_symbolic_shape=True)
        quantization.quantize_static(exact, small, _Examples(iter(feeds)), **{**arguments, **overrides})
    finally:
        logging.disable(logging.NOTSET)
