"""Scores as plain functions. The `*_metric` modules wrap them for the `evaluate` library."""
