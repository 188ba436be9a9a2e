"""From Markdown to statements and the role of each name in them. Knows nothing of the diff."""
