"""`histclf train classify`: survey the pages, teach the networks, join and calibrate their opinions, export."""

from histclf_plugins.patches.train.course import train

__all__ = ["train"]
