import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from ocrd_histclf.runtime.network import TORCH_CPU


def test_parallel_pages_share_the_process_that_was_started_before_the_fork(bench, tmp_path):
    pytest.importorskip("torch")
    example = Image.open(Path(__file__).parents[2] / "examples/page.jpg")
    for turns in range(4):
        example.crop((100, 350, 1060, 1000)).rotate(90 * turns, expand=True).save(bench.folder / f"{turns}.jpg")
        bench.add("IMG", f"p{turns}", f"{turns}.jpg", "image/jpeg")
    # OCR-D works on pages in parallel only through a METS server.
    socket = tmp_path / "mets.sock"
    ocrd = [Path(sys.executable).with_name("ocrd"), "workspace", "-d", bench.folder, "-U", socket, "server"]
    with subprocess.Popen([*ocrd, "start"]) as server:
        try:
            while not socket.exists() and server.poll() is None:
                time.sleep(0.05)
            words = "-m", bench.mets, "-U", socket, "-I", "IMG", "-O", "OUT", "-P", "device", TORCH_CPU
            traced = {**os.environ, "OCRD_MAX_PARALLEL_PAGES": "2", "PYTHONPROFILEIMPORTTIME": "1"}
            command = Path(sys.executable).with_name("ocrd-histclf-deskew")
            log = subprocess.run([command, *words], env=traced, check=True, capture_output=True, text=True).stderr
            subprocess.run([*ocrd, "stop"], check=True)
        finally:
            server.kill()
    assert [round(page.orientation / 90) % 4 for page in bench.pages("OUT")] == [0, 1, 2, 3]
    assert [line.split("|")[-1].strip() for line in log.splitlines()].count("torch") == 1
