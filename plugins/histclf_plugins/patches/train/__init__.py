"""`histclf train classify`: cut the tiles, train the networks, fuse and calibrate their predictions, export."""

from histclf_plugins.patches.train.steps import train

__all__ = ["train"]
