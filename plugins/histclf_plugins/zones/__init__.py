"""The types of a page's regions, their reading order, its tables and its border."""

from pathlib import Path

from ocrd_histclf.api import Method, Recognizer, hookimpl

SHIPPED = Path(__file__).parent / "model"


@hookimpl
def histclf_layout() -> list[Method]:
    return [
        Method(
            "zones",
            "learned types of lines; rules for paragraphs, reading order, tables and the border",
            factory=f"{__name__}.inference:ZoneAnalyser",
            trainer=f"{__name__}.train:train",
            model=SHIPPED,
            default=True,
            settings=f"{__name__}.inference:Settings",
            needs=(Recognizer,),
        )
    ]
