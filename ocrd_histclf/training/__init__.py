"""The training loop, checkpoints and export. Needs torch."""
