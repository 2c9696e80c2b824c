"""What a program needs from outside its Python code: libraries, binaries and generated files."""
