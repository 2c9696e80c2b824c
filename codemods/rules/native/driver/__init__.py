"""Picks the programs, and converts each whole or not at all."""
