"""The start of the `biomedqa` command. It is a package of its own because importing `biomedqa` imports torch."""
