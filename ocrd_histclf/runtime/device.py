"""The one process that owns a GPU, and the way to it from the workers.

It is started before any worker is forked, and ends when the last process that can reach it has ended. A worker hands it
a pipe and a file in memory; the arrays go through that file, and only their shapes through the pipe.
"""

import os
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe, wait
from queue import SimpleQueue
from threading import Lock, Thread

import numpy as np

from ocrd_histclf.api import HistclfError, ModelError
from ocrd_histclf.runtime.model import Model

Arrays = Sequence[np.ndarray]


class DeviceError(ModelError):
    """The GPU cannot be used, so every page would fail."""


@dataclass(frozen=True)
class NetworkSpec:
    """Which network to load, and how its calls may be joined. Equal ones are loaded once."""

    model: Model = field(compare=False)
    name: str
    builder: str
    version: tuple[str, int]
    """The path of the weights, and the time of their last change."""
    batched: bool
    pad_width: bool


@dataclass(frozen=True, eq=False)
class Call:
    network: NetworkSpec
    inputs: Arrays
    outputs: Future[Arrays] = field(default_factory=Future)


class _Channel:
    """One end of the connection between a worker and the device process."""

    def __init__(self, pipe: Connection, memory: int) -> None:
        self.pipe, self.memory = pipe, os.fdopen(memory, "r+b")

    def send(self, header: object, calls: Sequence[Arrays] = ()) -> None:
        self.memory.seek(0)
        for arrays in calls:
            for array in arrays:
                self.memory.write(array.ravel().data)
        self.memory.flush()
        self.pipe.send((header, [[(array.shape, array.dtype.str) for array in arrays] for arrays in calls]))

    def receive(self) -> tuple[object, list[list[np.ndarray]]]:
        header, layout = self.pipe.recv()
        calls, offset = [[np.empty(shape, dtype) for shape, dtype in arrays] for arrays in layout], 0
        for arrays in calls:
            for array in arrays:
                offset += os.preadv(self.memory.fileno(), [array.ravel().data], offset)
        return header, calls

    def close(self) -> None:
        self.pipe.close()
        self.memory.close()


class DeviceProcess:
    """The workers' side. Any thread of this process or of its forks may call `run`."""

    def __init__(self, device: str) -> None:
        self.device, self.owner = device, os.getpid()
        self._idle: dict[int, list[_Channel]] = defaultdict(list)
        self._socket, other_end = socket.socketpair()
        with other_end:
            # A new interpreter, since CUDA does not survive a fork; a session of its own keeps Ctrl+C from it.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({device!r}, {other_end.fileno()})"],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[other_end.fileno()],
                start_new_session=True,
            )

    def run(self, network: NetworkSpec, calls: Sequence[Arrays]) -> list[list[np.ndarray]]:
        """The network's outputs for each of `calls`."""
        try:
            channel = self._channel()
            channel.send(network, calls)
            if channel.pipe not in wait([channel.pipe, self._socket]):  # the socket is only ever readable at its end
                raise EOFError
            error, outputs = channel.receive()
        except (EOFError, ConnectionError) as lost:
            cause = "it may have run out of memory; start again, with fewer jobs"
            raise DeviceError(f"the process that runs the networks on {self.device} has died: {cause}") from lost
        self._idle[os.getpid()].append(channel)  # not after an interruption, when an answer may still be on its way
        if isinstance(error, Exception):
            raise error
        return outputs

    def _channel(self) -> _Channel:
        with suppress(IndexError):
            return self._idle[os.getpid()].pop()
        pipe, other_end = Pipe()
        channel = _Channel(pipe, os.memfd_create("histclf"))
        with other_end:
            socket.send_fds(self._socket, [b"+"], [other_end.fileno(), channel.memory.fileno()])
        return channel


_processes: dict[str, DeviceProcess] = {}
_starting = Lock()


def start_device(device: str) -> None:
    """Start the device's process, unless this process or the one that it was forked from has a running one."""
    if (found := _processes.get(device)) and found.owner != os.getpid():
        return
    with _starting:
        if device not in _processes or _processes[device].process.poll() is not None:
            _processes[device] = DeviceProcess(device)


def device_process(device: str) -> DeviceProcess:
    return _processes[device]


def serve(device: str, descriptor: int) -> None:
    """The device process. Whatever calls have come in while the device was busy are run together."""
    requests: SimpleQueue[list[Call]] = SimpleQueue()
    Thread(target=_accept, args=(socket.socket(fileno=descriptor), requests), daemon=True).start()
    calls = requests.get()  # methods without a network need not wait for torch
    from ocrd_histclf.runtime.gpu import Batcher

    batcher = Batcher(device)
    while True:
        while not requests.empty():
            calls += requests.get()
        batcher.run(calls)
        calls = requests.get()


def _accept(workers: socket.socket, requests: SimpleQueue[list[Call]]) -> None:
    try:
        while descriptors := socket.recv_fds(workers, 1, 2)[1]:
            channel = _Channel(Connection(descriptors[0]), descriptors[1])
            Thread(target=_answer, args=(channel, requests), daemon=True).start()
    finally:
        os._exit(0)


def _answer(channel: _Channel, requests: SimpleQueue[list[Call]]) -> None:
    """Copies one worker's arrays in and out, while the main thread keeps the device busy."""
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                network, inputs = channel.receive()
                assert isinstance(network, NetworkSpec)
                calls = [Call(network, arrays) for arrays in inputs]
                requests.put(list(calls))
                try:
                    channel.send(None, [call.outputs.result() for call in calls])
                except HistclfError as error:
                    channel.send(error)
    finally:
        channel.close()
