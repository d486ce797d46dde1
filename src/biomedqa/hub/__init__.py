"""Starters, export and publishing."""
