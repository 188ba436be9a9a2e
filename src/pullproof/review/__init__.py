"""Asks a model what code could not settle, and checks each answer."""
