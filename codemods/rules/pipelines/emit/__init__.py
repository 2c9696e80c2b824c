"""Writes tf.data code from the facts. Decides nothing about safety."""
