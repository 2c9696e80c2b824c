"""Reads one function's part of a pipeline into plain facts. Edits nothing."""
