"""Start OCR-D's Processing Server with our processors made known to it, leaving the installed ocrd as it is.

python network/server.py HOST PORT
"""

import json
import os
import sys
import time
from importlib.resources import files
from pathlib import Path
from string import Template
from tempfile import NamedTemporaryFile

from ocrd_network import ProcessingServer
from ocrd_network.runtime_data import Deployer
from ocrd_network.utils import is_mets_server_running


class PatientDeployer(Deployer):
    """OCR-D gives a METS Server two seconds to start, and on a busy machine the workspace's first job then fails."""

    def start_uds_mets_server(self, ws_dir_path: str) -> Path:
        address, deadline = super().start_uds_mets_server(ws_dir_path), time.monotonic() + 120
        while not is_mets_server_running(str(address)) and time.monotonic() < deadline:
            time.sleep(0.2)
        return address


def main(host: str, port: str) -> None:
    os.environ.setdefault("OCRD_METS_CACHING", "true")  # for the METS Servers that it starts
    with NamedTemporaryFile("w", suffix=".yml") as config:
        config.write(Template(Path(__file__).with_name("config.yml").read_text()).substitute(os.environ))
        config.flush()
        server = ProcessingServer(config.name, host, int(port))
        server.deployer = PatientDeployer(config.name)
    server.ocrd_all_tool_json |= json.loads(files("ocrd_histclf").joinpath("ocrd-tool.json").read_bytes())["tools"]
    server.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
