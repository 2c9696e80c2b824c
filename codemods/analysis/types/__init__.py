"""What sort of value an expression holds, with its element type and rank."""
