"""Describes one function's segment of a segment, or refuses it. Edits nothing."""
