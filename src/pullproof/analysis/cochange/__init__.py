"""Files that usually change together, from the history before a change."""
