"""Runs a model's network: int8 in ONNX Runtime on the CPU, or its float weights in torch on a GPU."""

import os
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ocrd_histclf.api import InputError, ModelError, Options
from ocrd_histclf.runtime.model import Model

Engine = Callable[..., list[np.ndarray]]


def check_device(device: str) -> None:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise InputError(f"unknown device {device!r}; use cpu, cuda or cuda:N")
    if device != "cpu" and not find_spec("torch"):
        raise InputError(f'the device {device} needs torch: install the "train" extra')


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
    """

    def __init__(self, model: Model, options: Options, builder: str, name: str = "network") -> None:
        check_device(options.device)
        model.file(f"{name}.onnx" if options.device == "cpu" else f"{name}.safetensors")
        self.model, self.options, self.builder, self.name = model, options, builder, name
        self._engines: dict[int, Engine] = {}

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        if os.getpid() not in self._engines:
            self._engines[os.getpid()] = self._load()
        return self._engines[os.getpid()](*arrays)

    def _load(self) -> Engine:
        if self.options.device == "cpu":
            return onnx_engine(self.model.file(f"{self.name}.onnx"), self.options.threads)
        from ocrd_histclf.runtime.gpu import torch_engine

        return torch_engine(self.model, self.builder, self.name, self.options.device)
