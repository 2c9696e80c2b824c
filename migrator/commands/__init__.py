"""One module for each command: its options, and the order of its steps."""
