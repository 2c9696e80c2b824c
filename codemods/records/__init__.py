"""What a program expects of its TFRecord files."""
