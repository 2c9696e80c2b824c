"""`tfmigrate records`: read TFRecord files without TensorFlow, and say what they hold."""
