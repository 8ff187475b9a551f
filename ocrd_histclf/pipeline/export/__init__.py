"""Gathers what exporters need to know of a document, from a workspace or from loose files."""
