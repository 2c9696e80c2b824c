"""What a program must do before its first TensorFlow call."""
