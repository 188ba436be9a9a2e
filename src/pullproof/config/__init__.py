"""The repository's policy."""
