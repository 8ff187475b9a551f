"""The torch side of the runtime, imported only by the device process and for training."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pkgutil import resolve_name

import numpy as np
import torch

from ocrd_histclf.api import HistclfError, InputError
from ocrd_histclf.runtime.device import Arrays, Call, DeviceError, NetworkSpec
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import TORCH_CPU, check_device

BATCH_VALUES = 8 << 20
"""No more calls join a batch that has so many input values: 400 lines, or 8 megapixels."""
WIDTH_STEP = 256
"""Inputs that may be padded are padded to a multiple of this."""


def torch_device(name: str) -> torch.device:
    check_device(name)
    device = torch.device("cpu" if name == TORCH_CPU else name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no device {name}")
    return device


def stored_weights(model: Model, name: str = "network") -> dict[str, torch.Tensor]:
    return {key: torch.from_numpy(array) for key, array in model.arrays(name).items()}


def as_tuple(outputs: torch.Tensor | tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    return (outputs,) if isinstance(outputs, torch.Tensor) else tuple(outputs)


def _padded_width(inputs: Arrays) -> int:
    return -(-inputs[0].shape[-1] // WIDTH_STEP) * WIDTH_STEP


class TorchNetwork:
    """A network's float weights on a device."""

    def __init__(self, spec: NetworkSpec, device: str) -> None:
        self.spec, self.device = spec, torch_device(device)
        self.module = resolve_name(spec.builder)(spec.model.config)
        self.module.load_state_dict(stored_weights(spec.model, spec.name))
        self.module.to(self.device).eval()
        self._widths = np.zeros(0)
        self._masks: dict[int, torch.Tensor] = {}
        for layer in self.module.modules():
            if spec.pad_width and isinstance(layer, torch.nn.Conv2d) and layer.kernel_size[1] > 1:
                layer.register_forward_pre_hook(self._without_padding)

    def __call__(self, calls: Sequence[Arrays]) -> Sequence[Arrays]:
        """The outputs of each call, from one pass over all."""
        if self.spec.pad_width:
            return self._padded([images for (images,) in calls])
        if len(calls) == 1:
            return [self.forward(calls[0])]
        return self._split(self.forward([np.concatenate(arrays) for arrays in zip(*calls, strict=True)]), calls)

    def forward(self, inputs: Arrays) -> Arrays:
        with torch.inference_mode():
            outputs = self.module(*(torch.from_numpy(array).to(self.device) for array in inputs))
            return [output.contiguous().cpu().numpy() for output in as_tuple(outputs)]

    def _split(self, outputs: Arrays, calls: Sequence[Arrays]) -> list[Arrays]:
        ends = np.cumsum([len(inputs[0]) for inputs in calls])
        if any(len(output) != ends[-1] for output in outputs):
            raise ValueError("an output lacks the batch axis, so its Network needs batched=False")
        return list(zip(*(np.split(output, ends[:-1]) for output in outputs), strict=True))

    def _padded(self, batches: Arrays) -> list[Arrays]:
        width = _padded_width(batches)
        self._widths = np.concatenate([np.full(len(images), images.shape[-1] / width) for images in batches])
        self._masks.clear()
        joined, row = np.zeros((len(self._widths), *batches[0].shape[1:-1], width), batches[0].dtype), 0
        for images in batches:
            joined[row : row + len(images), ..., : images.shape[-1]] = images
            row += len(images)
        outputs = self._split(self.forward([joined]), [[images] for images in batches])
        return [
            [output[:, : output.shape[1] * images.shape[-1] // width] for output in own]
            for images, own in zip(batches, outputs, strict=True)
        ]

    def _without_padding(self, _layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        """A convolution must see zeros past an image's own width, as it does when that image is alone."""
        columns = inputs[0].shape[-1]
        if columns not in self._masks:
            inside = np.arange(columns) < np.rint(self._widths * columns)[:, None, None, None]
            self._masks[columns] = torch.from_numpy(inside).to(self.device)
        return inputs[0] * self._masks[columns]


class Batcher:
    """Runs the calls of all workers. Every call gets its outputs or an error."""

    def __init__(self, device: str) -> None:
        self.device = device
        self._networks: dict[NetworkSpec, TorchNetwork] = {}

    def run(self, calls: Sequence[Call]) -> None:
        for batch in _batches(calls):
            spec = batch[0].network
            try:
                if spec not in self._networks:
                    self._networks[spec] = TorchNetwork(spec, self.device)
            except Exception as error:
                for call in batch:
                    call.outputs.set_exception(DeviceError(f"{_name(spec)} cannot run on {self.device}: {error}"))
            else:
                self._run(self._networks[spec], batch)

    def _run(self, network: TorchNetwork, batch: Sequence[Call]) -> None:
        """A batch that fails is tried in halves, so that a bad or a huge input costs only its own page."""
        failure: HistclfError
        try:
            outputs = network([call.inputs for call in batch])
        except (torch.OutOfMemoryError, MemoryError):
            shape = " x ".join(map(str, batch[0].inputs[0].shape))
            failure = HistclfError(f"{self.device} ran out of memory for an input of {shape}; use the device cpu")
        except torch.AcceleratorError as error:  # CUDA cannot be used again after one of these
            failure = DeviceError(f"{self.device} failed: {error}")
        except Exception as error:
            failure = HistclfError(f"{_name(network.spec)} failed on {self.device}: {error}")
        else:
            for call, own in zip(batch, outputs, strict=True):
                call.outputs.set_result(own)
            return
        if len(batch) == 1:
            batch[0].outputs.set_exception(failure)
        else:
            self._run(network, batch[: len(batch) // 2])
            self._run(network, batch[len(batch) // 2 :])


def _name(spec: NetworkSpec) -> str:
    return f"the network {spec.version[0]}"


def _batches(calls: Sequence[Call]) -> Iterator[list[Call]]:
    """Calls of one network go together if their inputs differ only in the batch axis, or are padded to one width."""
    groups: dict[Hashable, list[Call]] = defaultdict(list)
    for call in calls:
        shapes = tuple((array.shape[1:], array.dtype) for array in call.inputs)
        if not call.network.batched:
            groups[call].append(call)
        elif call.network.pad_width:
            groups[call.network, call.inputs[0].shape[1:-1], _padded_width(call.inputs)].append(call)
        else:
            groups[call.network, shapes].append(call)
    for group in groups.values():
        batch: list[Call] = []
        values = 0
        for call in group:
            batch.append(call)
            values += sum(array.size for array in call.inputs)
            if values >= BATCH_VALUES or call is group[-1]:
                yield batch
                batch, values = [], 0
