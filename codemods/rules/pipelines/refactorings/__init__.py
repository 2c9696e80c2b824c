"""Small moves that bring each segment of a pipeline into one function."""
