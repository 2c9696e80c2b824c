"""What became of each TensorFlow 1 name, and how a program must start to keep its meaning."""
