"""Which modules of `compat/` a migrated tree needs, and where they go."""
