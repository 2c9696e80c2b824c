"""Turns queue and slim pipelines into tf.data. docs/architecture.md has the method."""
