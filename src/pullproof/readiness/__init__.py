"""Is it ready? Pure functions from what a forge shows to signals, and to one next step."""
