"""The codes of languages that the formats ask for."""

from functools import cache


@cache
def language_tag(code: str | None) -> str | None:
    """BCP 47, such as `de` for `ger` or `deu`. None for what is no language's code."""
    if not code:
        return None
    import langcodes

    return langcodes.standardize_tag(code) if langcodes.tag_is_valid(code) else None


def marc_language(code: str) -> str | None:
    """ISO 639-2/B."""
    import langcodes

    return langcodes.Language.get(tag).to_alpha3("B") if (tag := language_tag(code)) else None
