"""Training material made from fonts and text: worn lines, pages and glyphs. Needs no torch."""
