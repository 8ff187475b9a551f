"""Reading glyph by glyph: cuts by projection, and a small CNN."""

from collections.abc import Iterable
from pathlib import Path

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_recognize() -> Iterable[Method]:
    yield Method(
        "glyphs",
        "characters cut by projection and named by a small CNN, for clean print and typescript",
        factory="histclf_plugins.glyphs.inference:GlyphReader",
        trainer="histclf_plugins.glyphs.train:train",
        model=Path(__file__).with_name("model"),
    )
