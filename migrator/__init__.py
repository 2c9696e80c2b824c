"""The `tfmigrate` command: files, diffs, reports and undo."""
