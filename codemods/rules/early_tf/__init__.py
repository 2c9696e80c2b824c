"""TensorFlow from before 1.0, brought to the spelling of 1.15."""
