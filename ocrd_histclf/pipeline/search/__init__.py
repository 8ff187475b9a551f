"""Full-text search in an output folder of `run`, on SQLite's FTS5."""
