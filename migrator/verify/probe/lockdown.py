"""Have Linux refuse the writes that pass the overlay, such as those of a C library."""

import ctypes
import os
import struct
import sys

# Landlock, from Linux 5.13 on: see landlock(7).
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_CHANGES = 0b1_1111_1111_0010  # Write a file, and remove or make any kind of entry.
_MOVE, _TRUNCATE = 1 << 13, 1 << 14


def allow_writes_only_in(folder: str) -> None:
    if not sys.platform.startswith("linux"):
        return
    libc = ctypes.CDLL(None)
    version = libc.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    if version < 2:  # The first version forbids every move between folders.
        return
    access = _CHANGES | _MOVE | (_TRUNCATE if version > 2 else 0)
    rules = libc.syscall(_CREATE_RULESET, struct.pack("Q", access), 8, 0)
    for allowed in (folder, "/dev", "/proc"):
        handle = os.open(allowed, os.O_RDONLY)
        libc.syscall(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", access, handle), 0)
        os.close(handle)
    libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    libc.syscall(_RESTRICT_SELF, rules, 0)
    os.close(rules)
