"""What the server takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    megabytes: float = 100
    megapixels: float = 100
    pages: int = 50
    queue: int = 16
