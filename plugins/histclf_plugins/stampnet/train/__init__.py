"""Training of the stamp detector. Needs torch."""
