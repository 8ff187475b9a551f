"""Registers two exporters: one writes a file for each page, the other one for each document."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_export() -> list[Method]:
    return [
        Method("lines", "each page's lines as JSON, with their outlines", factory=f"{__name__}.formats:Lines"),
        Method(
            "wordlist",
            "a document's words, each with its pages, as JSON Lines",
            factory=f"{__name__}.formats:WordList",
            settings=f"{__name__}.formats:WordListSettings",
        ),
    ]
