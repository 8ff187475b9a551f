"""Fetches files into the cache, over HTTP and HTTPS only."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, SSLError

from ocrd_histclf import SOFTWARE
from ocrd_histclf.api import InputError
from ocrd_histclf.formats.xml import VERSION
from ocrd_histclf.remote import Download, Unavailable, is_url
from ocrd_histclf.remote.cache import mark_used
from ocrd_histclf.remote.deadline import POOLS, cut_off_after
from ocrd_histclf.runtime.files import read_state, staged, write_state

HEADERS = {"User-Agent": f"{SOFTWARE}/{VERSION}", "Accept": "*/*", "Accept-Encoding": "gzip"}
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
TEMPORARY = (408, 425, 429, 500, 502, 503, 504)
REDIRECTS = 10
TEXT_MEGABYTES = 64
SILENCE = 60
"""Seconds without an answer, after which an attempt is given up."""
FIRST_WAIT = 0.5
"""Seconds. Each further wait is twice as long."""
FRESH = 24 * 3600
"""Seconds for which a cached file is used without asking whether it has changed."""
FAILURES_IN_A_ROW = 12
"""A host that could not deliver so many files is not asked for more."""

Check = Callable[[Path], object]


class Client:
    """May be used by several threads, each of which has one connection at a time."""

    def __init__(self, limits: Download) -> None:
        self.limits, self._pools = limits, dict[str | None, urllib3.PoolManager]()
        self._not_before: dict[str, float] = {}
        self._failures: Counter[str] = Counter()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for pool in list(self._pools.values()):
            pool.clear()

    def fetch(self, url: str, path: Path, check: Check, is_text: bool = False, renew: bool = False) -> None:
        """Have the file at `path`. What `check` refuses is not kept. `renew` always asks the server.

        A file that is there stays, if the server is unavailable or does not say how to tell that it has changed.
        """
        note = read_state(_note(path)) if path.is_file() else {}
        mark_used(path)
        if note and not renew and (time.time() - note["checked"] < FRESH or not note["validators"]):
            return
        megabytes = min(self.limits.megabytes, TEXT_MEGABYTES) if is_text else self.limits.megabytes
        try:
            self._persist(url, lambda deadline: self._get(url, path, note, check, megabytes, deadline))
        except InputError as error:
            if renew or not (note and isinstance(error, Unavailable)):
                raise type(error)(f"{url} cannot be downloaded: {error}") from error

    def _persist(self, url: str, get: Callable[[float], None]) -> None:
        host, deadline = _host(url), time.monotonic() + self.limits.seconds
        if self._failures[host] >= FAILURES_IN_A_ROW:
            raise Unavailable(f"{host} has failed {FAILURES_IN_A_ROW} times in a row; repeat the command later")
        for attempt in range(1, self.limits.attempts + 1):
            try:
                with cut_off_after(self._left(deadline)):
                    get(deadline)
                self._failures[host] = 0
                return
            except Unavailable:
                wait = 0 if self._not_before.get(host, 0) > deadline else FIRST_WAIT * 2 ** (attempt - 1)
                if attempt == self.limits.attempts or time.monotonic() + wait > deadline:
                    self._failures[host] += 1
                    raise
                self._sleep_until(time.monotonic() + wait)

    def _sleep_until(self, moment: float) -> None:
        while not self._closed and (left := moment - time.monotonic()) > 0:
            time.sleep(min(left, 0.2))

    def _get(self, url: str, path: Path, note: dict[str, Any], check: Check, megabytes: float, deadline: float) -> None:
        try:
            url, response = self._follow(url, note.get("validators", {}), deadline)
            with response:
                self._left(deadline)
                if response.status != HTTPStatus.NOT_MODIFIED or not note:
                    self._check_status(url, response)
                    with staged(path, self._body(response, megabytes, deadline)) as (partial, _):
                        _checked(check, partial)
                        partial.replace(path)
                    stated = {
                        ask: response.headers[name] for name, ask in VALIDATORS.items() if name in response.headers
                    }
                    note = {"url": url, "validators": stated}
        except (HTTPError, ValueError) as error:
            self._left(deadline)  # the connection may have been cut off
            if isinstance(error, SSLError | InvalidHeader | ValueError):
                raise InputError(str(error)) from error
            raise Unavailable(_cause(error)) from error
        write_state(_note(path), note | {"checked": time.time()}, durable=False)

    def _follow(self, url: str, headers: dict[str, str], deadline: float) -> tuple[str, urllib3.BaseHTTPResponse]:
        for _ in range(REDIRECTS + 1):
            if (moment := self._not_before.get(_host(url), 0)) > deadline:
                wait = f"{moment - time.monotonic():.0f} seconds"
                raise Unavailable(f"the server asks to wait {wait}, and the limit is {self.limits.seconds:g}")
            self._sleep_until(moment)
            timeout = min(SILENCE, self._left(deadline))
            response = self._pool(url).request(
                "GET",
                url,
                headers=HEADERS | headers,
                redirect=False,
                retries=False,
                preload_content=False,
                timeout=timeout,
            )
            if not (location := response.get_redirect_location()):
                return url, response
            response.close()
            response.release_conn()
            if not is_url(url := urljoin(url, location)):
                raise InputError(f"it redirects to {url}, and only http and https are followed")
        raise InputError(f"it redirects more than {REDIRECTS} times")

    def _pool(self, url: str) -> urllib3.PoolManager:
        proxy = None if proxy_bypass(_host(url)) else getproxies().get(urlsplit(url).scheme)
        if proxy not in self._pools:
            size = self.limits.connections
            pool = urllib3.proxy_from_url(proxy, maxsize=size) if proxy else urllib3.PoolManager(maxsize=size)
            pool.pool_classes_by_scheme = POOLS
            self._pools.setdefault(proxy, pool)
        return self._pools[proxy]

    def _check_status(self, url: str, response: urllib3.BaseHTTPResponse) -> None:
        """A server that asks for a pause gets it on all connections."""
        answer = f"the server answers {response.status} {response.reason or ''}".strip()
        if response.status in TEMPORARY:
            try:
                wait = urllib3.Retry().get_retry_after(response) or 0
            except InvalidHeader:
                wait = 0
            self._not_before[_host(url)] = max(self._not_before.get(_host(url), 0), time.monotonic() + wait)
            raise Unavailable(answer)
        if response.status not in (HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION):
            raise InputError(answer)

    def _body(self, response: urllib3.BaseHTTPResponse, megabytes: float, deadline: float) -> Iterator[bytes]:
        """Counted after decompression."""
        size, stated = 0, response.length_remaining or 0
        while max(size, stated) <= megabytes * 1e6:
            piece = response.read1(1 << 18, decode_content=True)
            self._left(deadline)
            if not piece:
                return
            size += len(piece)
            yield piece
        raise InputError(f"it is larger than the limit of {megabytes:g} megabytes")

    def _left(self, deadline: float) -> float:
        if self._closed or (left := deadline - time.monotonic()) <= 0:
            raise Unavailable(f"it takes longer than the limit of {self.limits.seconds:g} seconds")
        return left


def final_url(path: Path) -> str:
    """Where a cached file was found, after all redirects."""
    return read_state(_note(path)).get("url", "")


def _note(path: Path) -> Path:
    return path.with_name(f".{path.name}.json")


def _host(url: str) -> str:
    try:
        if is_url(url) and (host := urlsplit(url).netloc):
            return host.lower()
    except ValueError:
        pass
    raise InputError("it is no http or https URL, and a remote file may not name a local one")


def _checked(check: Check, partial: Path) -> None:
    try:
        check(partial)
    except InputError as error:
        raise InputError(str(error).replace(str(partial), "what the server sent")) from error


def _cause(error: HTTPError) -> str:
    if isinstance(error, urllib3.exceptions.NewConnectionError):
        return f"no connection: {getattr(error.__cause__, 'strerror', None) or error}"
    if isinstance(error, urllib3.exceptions.TimeoutError):
        return "the server does not answer within the time limit"
    return f"the transfer broke off ({error.args[-1] if error.args else type(error).__name__})"
