"""ALTO: any version in, version 4.4 out."""
