"""Python 2 programs: telling them from Python 3, and converting them with the same results."""

RULE_NAME = "python-2"
SHIM = "tfmigrate_compat.python2"
