"""Sends a folder's pages one by one through the Python interface or the HTTP server. speed.py times this.

python benchmarks/interfaces.py python|serve FOLDER
"""

import signal
import socket
import subprocess
import sys
from pathlib import Path


def python(images: list[Path]) -> None:
    from ocrd_histclf.pipeline.chain import analyse
    from ocrd_histclf.registry import Toolbox

    tools = Toolbox()
    for image in images:
        analyse(image, tools=tools)


def serve(images: list[Path]) -> None:
    import httpx

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    patient = httpx.HTTPTransport(retries=8)
    with (
        subprocess.Popen(["histclf", "serve", "--port", str(port), "--jobs", "1"]) as server,
        httpx.Client(transport=patient, timeout=None, trust_env=False) as client,
    ):
        try:
            for image in images:
                client.post(f"http://127.0.0.1:{port}/analyse", files={"file": image.read_bytes()}).raise_for_status()
        finally:
            server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    {"python": python, "serve": serve}[sys.argv[1]](sorted(Path(sys.argv[2]).iterdir()))
