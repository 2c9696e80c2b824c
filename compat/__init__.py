"""Run-time support for programs that tfmigrate migrated from TensorFlow 1."""
