import os
import subprocess
import sys

from conftest import ROOT


def test_onnx_runtime_keeps_no_device_identifier_and_no_reports(tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    program = "import sys; from ocrd_histclf.pipeline.chain import analyse; print(analyse(sys.argv[1]).text)"
    done = subprocess.run(
        [sys.executable, "-c", program, ROOT / "examples" / "page.jpg"],
        env=environment | {"HOME": str(tmp_path)},
        capture_output=True,
        check=True,
    )
    assert done.stdout.strip()
    assert list(tmp_path.iterdir()) == []
