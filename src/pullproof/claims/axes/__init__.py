"""The description as a whole against the diff: its title, its summary and its stated limits."""
