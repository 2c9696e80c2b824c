"""Every change to the disk: writing in place, writing a copy, and undoing."""
