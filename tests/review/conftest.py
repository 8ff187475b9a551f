from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from fakes import LINE_PLAN, write_document, write_page
from ocrd_histclf.pipeline.run import run
from ocrd_histclf.review.app import create_app


@pytest.fixture
def scans(tmp_path):
    """`volume` is estimated as antiqua of 1690, `other` as fraktur of 1620, and the font of `leaf` is withheld."""
    write_page(tmp_path / "scans/volume/1.png", 3, stamp=True)
    write_page(tmp_path / "scans/volume/2.png", 4)
    others = write_document(tmp_path / "scans/other", [2]), write_page(tmp_path / "scans/leaf.png", 1)
    return [tmp_path / "scans/volume", *others]


@pytest.fixture
def out(scans, tmp_path, fake_plugin):
    run(scans, tmp_path / "out", LINE_PLAN, jobs=1)
    return tmp_path / "out"


class Reviewer(TestClient):
    def view(self, name="volume", page=None):
        response = self.get(f"/api/documents/{name}" + (f"/pages/{page}" if page else ""))
        assert response.status_code == 200, response.text
        return response.json()

    def save(self, action, name, status=200, **body):
        response = self.post(f"/api/documents/{name}/{action}", json={"revision": self.view(name)["revision"], **body})
        assert response.status_code == status, response.text
        return response.json()

    def decide(self, *changes, name="volume", status=200, **fields):
        changes = [*changes, *({"field": field, "value": value} for field, value in fields.items())]
        return self.save("decisions", name, status, changes=changes)

    def write(self, line, text, page="page_1", name="volume"):
        return self.decide({"field": "text", "page": page, "id": line, "value": text}, name=name)


@pytest.fixture
def review(monkeypatch):
    """Opens a folder. Each answer waits until the results are written."""
    monkeypatch.setattr("ocrd_histclf.review.app.PATIENCE", 60)
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(Reviewer(create_app(*arguments)))
