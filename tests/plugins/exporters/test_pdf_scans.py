import pikepdf
import pytest
from PIL import Image

from histclf_plugins.exporters.pdf.scans import wrap
from ocrd_histclf.domain import PageSource


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_a_scan_past_pillows_own_limit_is_embedded(suffix, tmp_path, monkeypatch):
    Image.new("L", (300, 300)).save(scan := tmp_path / f"scan.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 30_000)
    wrap(PageSource(id="scan", path=scan), tmp_path / "scan.pdf")
    with pikepdf.open(tmp_path / "scan.pdf") as pdf:
        assert [image.Width for image in pdf.pages[0].Resources.XObject.values()] == [300]
    assert Image.MAX_IMAGE_PIXELS == 30_000


def test_a_wrapped_scan_does_not_hold_the_time(tmp_path):
    Image.new("L", (300, 300)).save(scan := tmp_path / "scan.png")
    wrap(PageSource(id="scan", path=scan), tmp_path / "scan.pdf")
    with pikepdf.open(tmp_path / "scan.pdf") as pdf:
        assert not {"/CreationDate", "/ModDate"} & set(pdf.docinfo.keys())
