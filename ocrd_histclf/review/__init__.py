"""The server of `histclf review`."""
