"""Puts a report on its pull request: read what is posted, plan, then write."""

from pullproof.publish.posting import Published, publish

__all__ = ["Published", "publish"]
