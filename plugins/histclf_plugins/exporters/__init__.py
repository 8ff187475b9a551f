"""The formats that need no other library."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_export() -> list[Method]:
    return [
        Method("alto", "ALTO 4.4, a file for each page", f"{__name__}.pages:Alto"),
        Method("text", "plain text in reading order, a file for each page", f"{__name__}.pages:Text"),
    ]
