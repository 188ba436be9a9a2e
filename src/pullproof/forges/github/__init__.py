"""GitHub, GitHub Enterprise Cloud and Enterprise Server."""
