"""A user's own language model as a reader. It is never the default."""
