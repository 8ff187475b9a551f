"""Renders the report's and the server's pages, which share their style and their page viewer."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader

from ocrd_histclf.formats.records import tasks_in

TEMPLATES = Environment(loader=PackageLoader("ocrd_histclf.report"), autoescape=True)


def index_html(title: str, entries: Sequence[Mapping[str, Any]], unopened: Sequence[str]) -> bytes:
    """`entries` have a document's table `row`, its `cover` and the `causes` of its failures."""
    rows = [{**entry["row"], "cover": entry["cover"], "causes": entry["causes"]} for entry in entries]
    rows = [{key: value for key, value in row.items() if value not in (None, "", [])} for row in rows]
    collection = {"tasks": tasks_in(rows), "rows": rows, "unopened": unopened}
    return TEMPLATES.get_template("index.html").render(title=title, collection=collection).encode(errors="replace")


def drop_html() -> str:
    return TEMPLATES.get_template("drop.html").render(title="histclf")
