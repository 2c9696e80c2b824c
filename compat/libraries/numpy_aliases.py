"""Puts back the names that imgaug and deepdish take from NumPy while they are imported."""

import numpy as np

_ALIASES = {
    "ComplexWarning": np.exceptions.ComplexWarning,
    "complex": complex,
    "float": float,
    "int": int,
    "object": object,
    "string_": np.bytes_,
    "unicode_": np.str_,
    "sctypes": {
        "int": [np.int8, np.int16, np.int32, np.int64],
        "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
        "float": [np.float16, np.float32, np.float64, np.longdouble],
        "complex": [np.complex64, np.complex128, np.clongdouble],
        "others": [bool, object, bytes, str, np.void],
    },
}

vars(np).update(_ALIASES | vars(np))
