"""What a change does to the code around it, in any language."""
