"""Names and behaviour that libraries other than TensorFlow have changed."""
