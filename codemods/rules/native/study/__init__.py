"""Reads a program into plain facts, or raises an `Obstacle`. Nothing here edits."""
