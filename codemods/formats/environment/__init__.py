"""What migrated code needs installed, and the files of a project that say so."""
