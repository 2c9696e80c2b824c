"""Makes the edits."""
