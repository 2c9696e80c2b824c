"""Facts about whole files and the programs that they form, from outlines alone."""
