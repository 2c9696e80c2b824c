"""The logic of `eager-loops`, imported only for a program that opens a Session."""
