"""Importing this restores what `tf1` restores for eager code."""

from .tf1 import restore_tf1_behavior

restore_tf1_behavior(eager=True)
