"""The changes to a file of Python 2. Only a run that meets such a file imports them."""

SHIM = "tfmigrate_compat.python2"
FILES, ORDER, STRINGS = (f"{SHIM}_{topic}" for topic in ("files", "order", "strings"))
