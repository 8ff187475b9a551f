"""The commands that take files in and put files out, each a thin caller of the engine."""
