"""The kinds of file that take part beside `.py`."""
