"""Small moves that bring each part of a pipeline into one function."""
