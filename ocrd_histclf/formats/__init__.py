"""PAGE, ALTO, METS, MODS and tables."""
