"""Old text is found as it is typed today."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from fakes import LINE_PLAN, Fake, Plugin, histclf, write_document
from ocrd_histclf.domain import Reading
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.pipeline.search.query import INDEX, Search
from ocrd_histclf.registry import registry

PAGES = (
    ["Von dem Vergnuͤgen der Apo⸗", "ſteln vn̄ dem reich", "Gottes/ die ge", "bot NEAR Wiſſen¬"],
    ["ſchafft werdē Cæſar", "VVittenberg ꝯtra l'homme", "der Apoſtel Straße"],
)


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    def recognize(self, pages):
        [(_, page)] = pages
        read = zip(page.lines, PAGES[page.number - 1], strict=True)
        return [page.with_lines({line.id: replace(line, reading=Reading(text)) for line, text in read})]

    folder = tmp_path_factory.mktemp("search")
    registry().add("fake", Plugin)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Fake, "recognize", recognize)
        plan = {stage: LINE_PLAN[stage] for stage in ("segment", "recognize")}
        run([write_document(folder / "book", map(len, PAGES))], folder / "out", plan, jobs=1)
    registry.cache_clear()
    return folder / "out"


def lines(folder, *words):
    result = histclf("search", "--format", "jsonl", "--", folder, *words)
    assert result.exit_code == 0, result.output
    return " ".join(f"{hit['page']}{hit['line']}" for hit in map(json.loads, result.stdout.splitlines()))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *((word, "1l1") for word in ("Vergnügen", "vergnuegen", "VERGNUGEN", "Vergnuͤgen", "aposteln")),
        *(("und", "1l2"), ("gebot", "1l3"), ("Wissenschafft", "1l4"), ("werden", "2l1"), ("caesar", "2l1")),
        *(("wittenberg", "2l2"), ("contra", "2l2"), ("l’homme", "2l2"), ("strasse", "2l3")),
        *(("apost*", "1l1 2l3"), ("apost", ""), ("posteln", ""), ("der apostel", "2l3"), ("von gottes", "1l1 1l3")),
        *(('"reich gottes"', "1l2"), ("„der Aposteln“", "1l1"), ('"gottes reich"', ""), ('"der apo*"', "1l1 2l3")),
        *(("NEAR", "1l4"), ("von OR caesar", ""), ('gottes"', "1l3"), ("-gottes^", "1l3"), ("text:gottes", "")),
        *(("*", ""), ('""', ""), ("(gottes)", "1l3"), ("'); DROP TABLE words; --", ""), ("\udcff", "")),
    ],
)
def test_a_query_finds_its_lines(book, query, expected):
    assert lines(book, query) == expected


def test_a_broken_word_is_boxed_on_both_lines(book):
    [hit] = Search(book, "aposteln").hits(boxes=True)
    assert [hit.text[start:stop] for start, stop in hit.spans] == ["Apo⸗"]
    assert [(box[1], box[3]) for box in hit.boxes] == [(20, 31), (45, 56)]
    assert (hit.boxes[0][2], hit.boxes[1][0]) == (179, 20)


def test_the_index_follows_the_folder_and_is_built_again(book, tmp_path):
    out = shutil.copytree(book, tmp_path / "out")
    (out / "book").rename(out / "renamed")
    assert histclf("search", out, "gottes").stdout == "renamed\t1\tl3\tGottes/ die ge\n"
    (out / INDEX).write_bytes(b"damaged" * 1000)
    assert lines(out, "gottes") == "1l3"
    shutil.rmtree(out / "renamed")
    assert lines(out, "gottes") == ""
    assert "not an output folder" in histclf("search", tmp_path, "gottes").output


def test_a_search_imports_no_large_library(book):
    script = "import sys; from ocrd_histclf.cli import main; main(standalone_mode=False); print('numpy' in sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", script, "search", book, "gottes"], text=True)
    assert said.splitlines() == ["book\t1\tl3\tGottes/ die ge", "False"]
