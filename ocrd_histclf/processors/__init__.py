"""The OCR-D processors: thin adapters between a workspace and the engine."""
