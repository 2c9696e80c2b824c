"""Runs the rules over a tree, phase by phase."""
