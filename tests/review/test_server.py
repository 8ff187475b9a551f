"""The review's API, and its guards."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

from fakes import LINE_PLAN, bars
from ocrd_histclf.pipeline.run import run


def test_the_doubtful_come_first_until_they_are_decided(out, review):
    client = review(out)

    def listed():
        documents = client.get("/api/collection").json()["documents"]
        return [(entry["name"], [doubt["text"] for doubt in entry["doubts"]]) for entry in documents]

    assert listed() == [("leaf", ["font withheld"]), ("other", []), ("volume", [])]
    client.decide(name="leaf", font="antiqua")
    assert listed() == [("other", []), ("volume", []), ("leaf", [])]


def test_a_document_explains_itself_and_names_checked_ones_like_it(out, review):
    client = review(out)
    client.decide(font="italic"), client.decide(name="other", font="fraktur")
    view = client.view("leaf")
    font = next(field for field in view["fields"] if field["field"] == "font")
    assert font["value"] is None and "50%" in font["withheld"] and font["candidates"][0]["pages"] == ["leaf"]
    assert font["support"] == ["Antiqua is the first choice on 1 of 1 page"]
    similar = [(entry["name"], entry["checked"]["font"]) for entry in view["similar"]]
    assert similar == [("other", "fraktur"), ("volume", "italic")]  # the leaf is dated 1610
    assert client.get(view["files"] + view["pages"][0]["thumbnail"]).headers["content-type"] == "image/jpeg"


def test_a_second_window_cannot_overwrite_the_first_unnoticed(out, review):
    first, second = review(out), review(out)
    stale = second.view()["revision"]
    first.decide(font="italic")
    second.save("decisions", "volume", 409, revision=stale, changes=[{"field": "font", "value": "greek"}])
    second.save("undo", "volume", 409, revision=stale, keys=["font"])
    assert second.view()["row"]["font"] == "italic"


def test_a_bad_value_is_named_and_nothing_is_saved(out, review):
    client, line = review(out), {"field": "text", "page": "page_1", "id": "l1"}
    for change, status, cause in (
        ({"field": "font", "value": "frakture"}, 422, "did you mean fraktur"),
        ({"field": "colour", "value": "red"}, 422, "no field 'colour'"),
        ({"field": "date", "value": {"year": 1500, "not_before": 1600, "not_after": 1700}}, 422, "lies outside"),
        ({"field": "imprint_year", "value": "1500-1600"}, 422, "not one year"),
        ({**line, "value": "a\x01"}, 422, "control character"),
        ({**line, "value": "a" * 2001}, 422, "limit of 2000"),
        ({**line, "value": "a", "id": "l9"}, 422, "'l9'"),
        ({**line, "value": "a", "page": "../row"}, 404, "no page"),
        ({**line, "value": "a", "outline": [[0, 200], [150, 200], [150, 210], [0, 210]]}, 409, "done again"),
    ):
        assert cause in client.decide({"field": "place", "value": "italy"}, change, status=status)["detail"]
    assert not (out / "volume/decisions.jsonl").exists()


@pytest.mark.parametrize("suffix", [".tif", ".jp2"])
def test_tiles_have_the_scans_own_pixels(suffix, tmp_path, fake_plugin, review):
    pixels = np.full((601, 1100, 3), 255, np.uint8)
    pixels[:300, :200], pixels[500:, 1000:] = bars(), np.random.default_rng(0).integers(150, 255, (101, 100, 3))
    Image.fromarray(pixels).save(scan := tmp_path / f"scan{suffix}")
    run([scan], tmp_path / "out", LINE_PLAN, jobs=1)
    client = review(tmp_path / "out")
    image = client.view("scan", "scan")["image"]

    def tile(name):
        return np.array(Image.open(io.BytesIO(client.get(image["tiles"] + name).content)))

    assert image["max_level"] == 11 and (tile("11/2_1.png") == pixels[512:, 1024:]).all()
    assert tile("10/1_0.jpg").shape == (301, 38, 3) and tile("0/0_0.jpg").shape == (1, 1, 3)
    assert client.get(image["tiles"] + "11/3_0.jpg").status_code == 404


def test_hits_have_boxes_and_come_in_batches(out, review):
    client = review(out)
    first = client.get("/api/search", params={"q": "l2", "limit": 2}).json()
    assert (first["pages"], first["next"], first["hits"][0]["spans"]) == (3, 2, [[4, 6]])
    assert first["hits"][0]["boxes"] == [[126, 45, 179, 56]]
    only = client.get("/api/search", params={"q": "l2", "document": "other"}).json()
    assert [hit["document"] for hit in only["hits"]] == ["other"] and only["next"] is None


def test_other_sites_cannot_write_or_read(out, review):
    client, body = review(out), {"revision": 0, "changes": [{"field": "font", "value": "greek"}]}
    for headers in ({"sec-fetch-site": "cross-site"}, {"sec-fetch-site": "same-site"}, {"origin": "null"}):
        assert client.post("/api/documents/volume/decisions", json=body, headers=headers).status_code == 403
        assert client.delete("/api/failed?input=a", headers=headers).status_code == 403
    assert client.post("/api/documents/volume/decisions", content=b" " * 2_000_001).status_code == 413
    assert client.get("/volume/report/document.js").headers["cross-origin-resource-policy"] == "same-origin"
    assert client.view()["revision"] == 0


def test_nothing_outside_the_folder_is_read_or_written(scans, tmp_path, fake_plugin, review):
    run(scans, out := tmp_path / "out", LINE_PLAN, jobs=1, link=True)
    (tmp_path / "private.txt").write_text("private")
    (out / "link.txt").symlink_to(tmp_path / "private.txt")
    (out / "elsewhere").symlink_to(shutil.move(out / "other", tmp_path / "other"))
    client, scan = review(out), "/volume/OCR-D-IMG/OCR-D-IMG_page_1.png"
    for path in ("/link.txt", "/%2e%2e/private.txt", "/volume/.histclf/row.json", "/api/documents/elsewhere", scan):
        assert client.get(path).status_code == 404, path
    image = client.view(page="page_1")["image"]
    assert "--images" in image["reduced"] and Image.open(io.BytesIO(client.get(image["whole"]).content)).size == (
        200,
        300,
    )
    allowed = review(out, [tmp_path / "scans"])
    assert allowed.get(scan).is_success and allowed.view(page="page_1")["image"]["reduced"] is None
    texts = shutil.move(out / "volume/OCR-D-OCR-TXT", tmp_path / "texts")
    (out / "volume/OCR-D-OCR-TXT").symlink_to(texts)
    assert (
        not client.write("l1", "hers")["written"] and "leads out" in client.get("/api/collection").json()["problems"][0]
    )
    assert not any("hers" in path.read_text() for path in texts.iterdir())
