"""Finding papers by their words: terms, other names, and the index."""
