"""One pipeline a task. This folder travels with every checkpoint, so it stays flat and self-contained."""
