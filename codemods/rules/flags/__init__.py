"""The flags of TensorFlow 1.4 and earlier."""
