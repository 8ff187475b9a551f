"""The symbols of a model: NFD code points, after the blank."""

BLANK = ""
FOREIGN = "\ufffd"
"""Stands for any letter of a writing system that the model can tell from its own but cannot read."""
