"""What the source shows of NumPy arrays, where later NumPy treats them differently."""
