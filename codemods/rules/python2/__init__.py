"""Python 2 programs: telling them from Python 3, and converting them with the same results."""
