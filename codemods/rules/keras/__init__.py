"""Standalone Keras 2, which becomes tf-keras."""
