"""How any program is run: its environment, its sandbox, and its end."""
