"""Post-correction that keeps historical spelling, and the language of a text."""

from pathlib import Path

from ocrd_histclf.api import LanguageIdentifier, Method, hookimpl

MODEL = Path(__file__).with_name("model")
SUMMARIES = {
    "contextual": "a character n-gram model chooses among the alternatives, in a CTC beam search",
    "lexical": "an unknown word becomes the nearest one of a lexicon",
}


@hookimpl
def histclf_correct() -> list[Method]:
    return [
        Method(name, summary, f"{__name__}.inference:{name}", f"{__name__}.train:{name}", MODEL, name == "contextual")
        for name, summary in SUMMARIES.items()
    ]
