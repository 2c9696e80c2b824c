"""Writes a plan out. Only a value that cannot be routed or removed still stops it."""
