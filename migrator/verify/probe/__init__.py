"""Runs inside the user's interpreter, from Python 3.7 and TensorFlow 1.15 on.

It is copied there with `tfmigrate.comparison`, so its imports are relative. The tool itself never
imports it. For Python 2.7 the copy is lowered, so it keeps to the syntax that `lowering` knows.
"""
