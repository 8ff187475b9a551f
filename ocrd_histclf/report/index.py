"""Renders the report's and the server's pages, which share their style and their page viewer."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader

from ocrd_histclf.formats.records import tasks_in

TEMPLATES = Environment(loader=PackageLoader("ocrd_histclf.report"), autoescape=True)


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"


def _row(entry: Mapping[str, Any]) -> dict[str, Any]:
    """The report's own fields begin with an underscore, as no task of a user's model does."""
    folder = quote(os.fsencode(entry["row"]["document"]))
    row = {**entry["row"], "_folder": folder, "_cover": entry["cover"], "_causes": entry["causes"]}
    return {key: value for key, value in row.items() if value not in (None, "", [])}


def index_html(title: str, entries: Sequence[Mapping[str, Any]], unopened: Sequence[str]) -> bytes:
    """`entries` have a document's table `row`, its `cover` and the `causes` of its failures."""
    rows = list(map(_row, entries))
    collection = {"tasks": tasks_in(rows), "rows": rows, "unopened": unopened}
    return TEMPLATES.get_template("index.html").render(title=title, collection=collection).encode(errors="replace")


def drop_html() -> str:
    return TEMPLATES.get_template("drop.html").render(title="histclf")
