"""Ends a request at its deadline. A socket's timeout holds for each read alone, which a slow drip never reaches."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Timer
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

_sockets: ContextVar[list[socket.socket]] = ContextVar("sockets")


@contextmanager
def cut_off_after(seconds: float) -> Iterator[None]:
    """For this thread's requests through `POOLS`. A connection that is cut off reads as if its answer had ended."""
    sockets: list[socket.socket] = []

    def cut_off() -> None:
        with suppress(OSError, IndexError):
            socket.socket.shutdown(sockets[-1], socket.SHUT_RDWR)  # that of TLS would discard the state being read

    timer, token = Timer(seconds, cut_off), _sockets.set(sockets)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        _sockets.reset(token)


class _Connection(HTTPConnection):
    def getresponse(self) -> Any:
        _sockets.get().append(self.sock)
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


POOLS = {"http": _Pool, "https": _SecurePool}
