"""A page as plain text."""

from ocrd_histclf.domain import Page


def plain_text(page: Page) -> str:
    """The regions in reading order with an empty line between them, each line on a line of its own."""
    blocks = (
        "\n".join(line.reading.text for line in region.lines if line.reading and line.reading.text) or region.text
        for region in page.walk()
    )
    return "\n".join(block + "\n" for block in blocks if block)
