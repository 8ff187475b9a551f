"""Runs a model's network: int8 in ONNX Runtime on the CPU, or its float weights in torch on a GPU."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ocrd_histclf.api import InputError, ModelError, Options
from ocrd_histclf.runtime.device import NetworkSpec, device_process, start_device
from ocrd_histclf.runtime.model import Model

Engine = Callable[..., list[np.ndarray]]

TORCH_CPU = "torch-cpu"
"""A device for tests: everything runs as for a GPU, but torch computes on the CPU."""


def check_device(device: str) -> None:
    if device != TORCH_CPU and not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise InputError(f"unknown device {device!r}; use cpu, cuda or cuda:N")
    if device != "cpu" and not find_spec("torch"):
        raise InputError(f'the device {device} needs torch: install the "train" extra')


def prepare_device(device: str) -> None:
    """Check the name, and start the process that owns a GPU, so that workers which are forked later share it."""
    check_device(device)
    if device != "cpu":
        if sys.platform != "linux":
            raise InputError(f"the device {device} needs Linux")
        start_device(device)


def onnx_engine(path: Path, threads: int = 1) -> Engine:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Shapes change from page to page, so a memory plan would only be made again; idle threads must not burn CPU.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # each network's own would keep its largest buffers for ever
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise ModelError(f"{path} cannot be loaded: {error}") from error
    names = [entry.name for entry in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))


class Network:
    """Arrays in, a list of arrays out. Loads at the first call in each process, so it is safe to fork before that.

    `builder` is the `module:name` of a function that makes the torch module from the model's `config`.
    The files are `<name>.onnx` and `<name>.safetensors`.

    On a GPU, calls from all workers are joined along the first axis of every input and output, unless `batched` is
    false. With `pad_width`, images of different widths are joined too. That gives the same answers if the network has
    one input, mixes its columns only by `Conv2d` and pooling without overlap, at strides that divide its widths, and
    gives outputs of the shape (batch, columns, ...).
    """

    def __init__(
        self,
        model: Model,
        options: Options,
        builder: str,
        name: str = "network",
        *,
        batched: bool = True,
        pad_width: bool = False,
    ) -> None:
        prepare_device(options.device)
        self.model, self.options = model, options
        self._file = model.file(f"{name}.onnx" if options.device == "cpu" else f"{name}.safetensors").absolute()
        version = str(self._file), self._file.stat().st_mtime_ns
        self.spec = NetworkSpec(replace(model, path=model.path.absolute()), name, builder, version, batched, pad_width)
        self._engines: dict[int, Engine] = {}

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        return next(self.map([arrays]))

    def map(self, calls: Iterable[Sequence[np.ndarray]]) -> Iterator[list[np.ndarray]]:
        """The outputs for each set of inputs. The CPU takes them one by one, and a GPU all at once."""
        if self.options.device != "cpu":
            calls = list(calls)
            return iter(device_process(self.options.device).run(self.spec, calls) if calls else ())
        return (self._engine()(*arrays) for arrays in calls)

    def _engine(self) -> Engine:
        if os.getpid() not in self._engines:
            self._engines[os.getpid()] = onnx_engine(self._file, self.options.threads)
        return self._engines[os.getpid()]
