"""Source in, source and findings out. No disk, no terminal, no TensorFlow."""
