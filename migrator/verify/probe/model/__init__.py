"""Record the original's first steps, and hold the migrated program's against them.

`steps` and what it imports know only arrays. Each way of taking a step has an adapter that
reports to it: `sessions` for every Session, `keras_models` for Keras's own loops.
"""
