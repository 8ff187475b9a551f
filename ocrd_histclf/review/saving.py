"""Turns changes into decisions, and writes saved decisions into the results while the reviewer goes on."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Condition, Thread
from typing import Any, Self

import numpy as np

from ocrd_histclf.api import HistclfError, InputError
from ocrd_histclf.domain import Line, Page, Stamp
from ocrd_histclf.domain.decisions import STAMP, TEXT, Decision, Place, at_place, values_of
from ocrd_histclf.formats.decisions import Conflict, pending
from ocrd_histclf.formats.xml import whole_points
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.pipeline.workspace.collection import Busy, is_table_edited, store_collection, writing
from ocrd_histclf.pipeline.workspace.decisions import check_links, image_identity
from ocrd_histclf.pipeline.workspace.table import TABLE
from ocrd_histclf.pipeline.workspace.values import Labels, checked_text, checked_value
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.review.models import Change
from ocrd_histclf.review.views import Stored
from ocrd_histclf.runtime.files import STATE, file_version, inside
from ocrd_histclf.runtime.outputs import OutputFolder

log = logging.getLogger(__name__)
POLL = 1.0
"""Seconds between looks at the table, and between tries while a run is writing."""


def decisions_of(stored: Stored, changes: Sequence[Change], known: Labels) -> list[Decision]:
    """Raises `InputError` with the field and the cause."""
    decisions, machine, pages = [], values_of(stored.machine), cache(stored.page)
    for change in changes:
        value = change.model_dump()["value"]
        try:
            if change.page is not None:
                decisions.append(_placed(stored, change, value, *pages(change.page)[:2]))
                continue
            value = checked_value(change.field, value, known, change.new_label)
        except ValueError as error:
            raise InputError(f"{change.field}: {error}") from error
        own = machine.get(change.field)
        is_same_city = change.field == "imprint_city" and own and change.value == own["name"]
        decisions.append(Decision(change.field, own if is_same_city else value, own))
    return decisions


def _placed(stored: Stored, change: Change, value: Any, page: Page, placed: dict[str, Decision]) -> Decision:
    if change.field not in (TEXT, STAMP):
        raise ValueError(f"only {TEXT} and {STAMP} are decided on a page")
    targets: Sequence[Line | Stamp] = page.lines if change.field == TEXT else page.stamps
    named = [target for target in targets if target.id == change.id]
    if change.outline:
        outline = np.array(change.outline, np.float32)
        if not (target := at_place(outline, named) or at_place(outline, targets)):
            raise Conflict(f"page {page.id} was done again since it was loaded: load it again. Nothing was saved")
    elif not (target := next(iter(named), None)):
        raise ValueError(f"page {page.id} has none with the id {change.id!r}")
    image = image_identity(stored.folder, page.id)
    place = Place(page.id, [page.width, page.height], image, whole_points(target.outline).tolist())
    machine = target.name if isinstance(target, Stamp) else target.reading and target.reading.text
    key = placed[target.id].key if target.id in placed else ""
    return Decision(change.field, checked_text(value) or None, machine, place, key)


def check_own_files(output: Path) -> None:
    """Raise `InputError` if writing the folder's notes, table or report would follow a link out of it."""
    for name in (STATE, TABLE, "index.html"):
        inside(output, output / name)
    check_links(output / STATE)


class Writer:
    """A thread that keeps the results up to the decisions and to the folder's table. It yields to a run."""

    def __init__(self, output: Path, images: Sequence[Path]) -> None:
        self.output, self.images, self.tools = output, images, Toolbox()
        self.problems: list[str] = []
        self._asked, self._done, self._is_open = 1, 0, True
        self._changed, self._thread = Condition(), Thread(target=self._work, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify_all()
        self._thread.join()

    def write(self, seconds: float) -> None:
        """Ask for the results to be written, and wait for that so long."""
        with self._changed:
            self._asked = asked = self._asked + 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._done >= asked, seconds)

    def _work(self) -> None:
        table, is_open, was_busy = None, True, False
        while is_open:
            with self._changed:
                self._changed.wait_for(lambda: self._asked > self._done or not self._is_open, POLL)
                asked, is_open = self._asked, self._is_open
            seen, table = table, None
            with suppress(OSError):
                table = file_version(self.output / TABLE)
            if asked > self._done or was_busy or table != seen:
                was_busy = not self._write()
            with self._changed:
                self._done = asked
                self._changed.notify_all()

    def _write(self) -> bool:
        """False if a run holds the folder."""
        progress = Progress()
        try:
            check_own_files(self.output)
            if pending(self.output) or is_table_edited(self.output):
                with writing(self.output):
                    store_collection(OutputFolder(self.output), self.tools, progress, self.images)
            self.problems = [failure.cause for failure in progress.failures]
        except Busy:
            return False
        except (HistclfError, OSError) as error:
            log.error("%s", error)
            self.problems = [str(error)]
        return True
