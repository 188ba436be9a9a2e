"""Unified diffs: parse, apply, reverse, compare."""
