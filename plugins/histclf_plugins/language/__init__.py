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
        Method(
            name,
            summary,
            factory=f"{__name__}.inference:{name}",
            trainer=f"{__name__}.train:{name}",
            model=MODEL,
            default=name == "contextual",
            settings=f"{__name__}.inference:Settings",
            provides=(LanguageIdentifier,),
        )
        for name, summary in SUMMARIES.items()
    ]
