"""What trainers share. `data`, `models` and `settings` need no torch."""
