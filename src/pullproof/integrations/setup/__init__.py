"""`init`: plans edits to a repository's files, and makes them."""
