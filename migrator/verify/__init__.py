"""Run a program before and after its migration, and compare what its pipelines deliver."""
