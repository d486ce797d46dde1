"""Running pipelines over files."""
