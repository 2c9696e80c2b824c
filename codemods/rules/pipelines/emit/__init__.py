"""Writes a described segment as tf.data code. Decides nothing about safety."""
