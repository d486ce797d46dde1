"""Argument parsing for the `biomedqa` command."""
