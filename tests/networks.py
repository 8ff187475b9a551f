"""A network whose input can order an accident, for the tests of the device process."""

import os
import signal
import time

import torch

DIES, TOO_BIG, BAD, SLOW = -1, -2, -3, -4


class Probe(torch.nn.Module):
    """Doubles its input, and tells each row its process and the size of its batch."""

    def __init__(self, config):
        super().__init__()
        self.factor = torch.nn.Parameter(torch.zeros(1))

    def forward(self, values):
        if (values == DIES).any():
            os.kill(os.getpid(), signal.SIGKILL)
        if (values == TOO_BIG).any() or len(values) > 6:
            raise torch.OutOfMemoryError("CUDA out of memory")
        if (values == BAD).any():
            raise ValueError("odd input")
        if (values == SLOW).any():
            time.sleep(0.5)
        return values * self.factor, torch.full((len(values),), os.getpid()), torch.full((len(values),), len(values))
