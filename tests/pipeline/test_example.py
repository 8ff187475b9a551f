"""The shipped models on the example page, called as the documentation says."""

import re
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from ocrd_histclf.formats.layout import read_layout

ROOT = Path(__file__).parents[2]


def test_the_python_examples_run_and_read_the_page_without_its_stamp(tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.S):
        exec(code, {})
    printed = capsys.readouterr().out
    assert "'label': 'antiqua'" in printed and "Keeping of Books" in printed
    page = read_layout(tmp_path / "out/page/OCR-D-OCR/OCR-D-OCR_page.xml")
    assert (len(page.lines), len(page.stamps), page.language) == (25, 1, "eng")
    assert Levenshtein.distance(page.text, (ROOT / "examples/page.txt").read_text(encoding="utf-8")) < 15
