"""The HTTP API of `histclf serve`."""
