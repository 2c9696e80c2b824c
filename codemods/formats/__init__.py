"""Files that are not plain Python: notebooks and requirement lists."""
