"""Files to typed records, one module a format."""
