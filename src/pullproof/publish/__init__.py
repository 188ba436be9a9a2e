"""Puts a report on its pull request: read what is posted, plan, then write."""
