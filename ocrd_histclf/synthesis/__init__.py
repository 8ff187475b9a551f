"""Training material made from fonts and text: degraded lines, pages and glyphs. Needs no torch."""
