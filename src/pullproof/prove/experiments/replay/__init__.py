"""Replays the calls that tests make on the old and the new code, as they are and varied."""
