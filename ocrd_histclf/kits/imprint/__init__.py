"""Reads what a page states of its document: on a title page, or in a colophon, a masthead or a dateline."""
