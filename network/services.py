"""RabbitMQ, MongoDB, the Processing Server and workers as child processes that listen on loopback only."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import click
import psutil

T = TypeVar("T")
HERE = Path(__file__).parent
LOOPBACK = "127.0.0.1"
PATIENCE = 900
PATH = os.pathsep.join([str(Path(sys.executable).parent), "/usr/lib/rabbitmq/bin", os.environ["PATH"]])
"""Debian's real rabbitmq-server comes before its wrapper, which would use the system's account and folders."""


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Services:
    def __init__(self, folder: Path) -> None:
        self.folder, self.children = folder, []
        self.ports = {name: free_port() for name in ("queue", "database", "server", "epmd", "erlang")}
        self.url, self._password = f"http://{LOOPBACK}:{self.ports['server']}", secrets.token_hex(16)
        for name in ("logs", "database", "queue"):
            (folder / name).mkdir(mode=0o700)
        self.env = os.environ | {"PATH": PATH, "no_proxy": LOOPBACK, "OCRD_NETWORK_LOGS_ROOT_DIR": str(folder / "logs")}

    def start(self, *words: object, **env: object) -> subprocess.Popen:
        name = str(words[0])
        if not shutil.which(name, path=PATH):
            raise click.ClickException(f"{name} is not installed, or not on the PATH")
        with (self.folder / "logs" / f"{len(self.children)}-{Path(name).name}.log").open("wb") as log:
            environment = self.env | {key: str(value) for key, value in env.items()}
            child = subprocess.Popen(
                list(map(str, words)),
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.children.append(child)
        return child

    def start_servers(self) -> None:
        ports, home = self.ports, self.folder / "queue"
        address = ("--bind_ip", LOOPBACK, "--port", ports["database"], "--nounixsocket")
        self.start("mongod", *address, "--dbpath", self.folder / "database", "--wiredTigerCacheSizeGB", 0.25)
        self.start("epmd", "-address", LOOPBACK, "-port", ports["epmd"])
        self.wait("epmd", lambda: answers(ports["epmd"]))
        own = f"listeners.tcp.1 = {LOOPBACK}:{ports['queue']}\ndefault_user = ocrd\ndefault_pass = {self._password}\n"
        (home / "rabbitmq.conf").write_text((HERE / "rabbitmq.conf").read_text() + own)
        self.start(
            "rabbitmq-server",
            HOME=home,
            ERL_AFLAGS="-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none",
            ERL_EPMD_ADDRESS=LOOPBACK,
            ERL_EPMD_PORT=ports["epmd"],
            RABBITMQ_NODENAME="histclf@localhost",
            RABBITMQ_DIST_PORT=ports["erlang"],
            RABBITMQ_CONFIG_FILE=home / "rabbitmq.conf",
            RABBITMQ_CONF_ENV_FILE=home / "rabbitmq-env.conf",
            RABBITMQ_ENABLED_PLUGINS_FILE=home / "plugins",
            RABBITMQ_MNESIA_BASE=home,
            RABBITMQ_LOG_BASE=self.folder / "logs",
        )
        self.wait("RabbitMQ and MongoDB", lambda: answers(ports["queue"]) and answers(ports["database"]))
        hosts = {"QUEUE_HOST": LOOPBACK, "QUEUE_PORT": ports["queue"], "DATABASE_HOST": LOOPBACK}
        rest = {"DATABASE_PORT": ports["database"], "SERVER_URL": self.url, "OCRD_PASSWORD": self._password}
        self.start(sys.executable, HERE.absolute() / "server.py", LOOPBACK, ports["server"], **hosts, **rest)
        self.wait("the Processing Server", lambda: answers(ports["server"]))

    def start_worker(self, executable: str) -> subprocess.Popen:
        queue = f"amqp://ocrd:{self._password}@{LOOPBACK}:{self.ports['queue']}"
        database = f"mongodb://{LOOPBACK}:{self.ports['database']}"
        worker = self.start(executable, "worker", "--queue", queue, "--database", database)
        logs = self.folder / "logs"
        self.wait(
            executable, lambda: any("Starting consuming" in f.read_text() for f in logs.rglob(f"*{worker.pid}*.log"))
        )
        return worker

    def wait(self, what: str, look: Callable[[], T | None], pause: float = 0.25) -> T:
        """The first answer of `look` that is not empty."""
        deadline = time.monotonic() + PATIENCE
        while not (found := look()):
            self.check()
            if time.monotonic() > deadline:
                raise click.ClickException(f"gave up waiting for {what}; the logs are in {self.folder / 'logs'}")
            time.sleep(pause)
        return found

    def check(self) -> None:
        for child in self.children:
            if child.poll() is not None:
                raise click.ClickException(f"{child.args[0]} has ended; the logs are in {self.folder / 'logs'}")

    def kill(self, worker: subprocess.Popen) -> None:
        worker.kill()
        worker.wait()
        self.children.remove(worker)

    def addresses(self) -> set[str]:
        """Where the services listen."""
        sockets = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # RabbitMQ keeps starting helpers that end at once
                sockets += process.net_connections()
        return {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN}

    def close(self) -> None:
        for child in reversed(self.children):
            if child.poll() is None:
                family = [psutil.Process(child.pid), *psutil.Process(child.pid).children(recursive=True)]
                child.terminate()
                psutil.wait_procs(family[:1], 20)
                for process in family:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
