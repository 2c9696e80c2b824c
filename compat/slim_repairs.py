"""Importing this makes tf-slim work in a TensorFlow 2 program, and changes no result."""

from .tf1 import slim

slim.restore()
