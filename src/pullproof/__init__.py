"""Checks a pull request against its own description and the code around it."""
