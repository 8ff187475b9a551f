"""The torch side of the runtime, imported only for a GPU or for training."""

from pkgutil import resolve_name

import numpy as np
import torch

from ocrd_histclf.api import InputError
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import Engine, check_device


def torch_device(name: str) -> torch.device:
    check_device(name)
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no device {name}")
    return device


def stored_weights(model: Model, name: str = "network") -> dict[str, torch.Tensor]:
    return {key: torch.from_numpy(array) for key, array in model.arrays(name).items()}


def as_tuple(outputs: torch.Tensor | tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    return (outputs,) if isinstance(outputs, torch.Tensor) else tuple(outputs)


def torch_engine(model: Model, builder: str, name: str, device: str) -> Engine:
    target = torch_device(device)
    module = resolve_name(builder)(model.config)
    module.load_state_dict(stored_weights(model, name))
    module.to(target).eval()

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        with torch.inference_mode():
            outputs = module(*(torch.tensor(array, device=target) for array in arrays))
        return [output.cpu().numpy() for output in as_tuple(outputs)]

    return run
