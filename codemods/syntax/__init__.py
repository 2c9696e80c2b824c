"""Parsing, name resolution and editing, shared by every rule."""
