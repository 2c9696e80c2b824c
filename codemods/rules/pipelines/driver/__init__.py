"""Takes each pipeline through its moves, and what cannot be converted to the shim."""
