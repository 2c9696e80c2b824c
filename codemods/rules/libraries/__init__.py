"""Names that libraries other than TensorFlow have moved or removed."""
