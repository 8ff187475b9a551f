"""Reading glyph by glyph: cuts by projection, and a small CNN."""

from pathlib import Path

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_recognize() -> list[Method]:
    return [
        Method(
            "glyphs",
            "characters cut by projection and named by a small CNN, for clean print and typescript",
            factory=f"{__name__}.inference:GlyphReader",
            trainer=f"{__name__}.train:GlyphTrainer.train",
            model=Path(__file__).with_name("model"),
            settings=f"{__name__}.inference:Settings",
        )
    ]
