"""Compilers, type checkers and linters: from a command to diagnostics."""
