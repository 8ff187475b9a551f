"""What trainers share. `data`, `models`, `processes` and `settings` need no torch."""
