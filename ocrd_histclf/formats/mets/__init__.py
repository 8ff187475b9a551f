"""METS: finding the files of pages, writing a new workspace, and attaching MODS."""
