"""Runs stages over pages and documents."""
