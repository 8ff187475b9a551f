"""Polygons and reading order. Nothing here touches a pixel."""
