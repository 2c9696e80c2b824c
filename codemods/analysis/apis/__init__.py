"""What TensorFlow's, NumPy's and the flag libraries' names are, and how a program uses them."""
