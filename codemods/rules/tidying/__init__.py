"""Clears up after the other rules."""
