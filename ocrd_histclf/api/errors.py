"""Errors whose message is meant for the user."""


class HistclfError(Exception):
    """Commands print these without a traceback."""


class InputError(HistclfError):
    """A file or a setting cannot be used."""


class ModelError(HistclfError):
    """A model is missing, damaged or made for something else."""


class PluginError(HistclfError):
    """A method is unknown, registered twice or cannot be loaded."""
