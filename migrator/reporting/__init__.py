"""What the user reads: the diff, the summary, JSON and the rule reference."""
