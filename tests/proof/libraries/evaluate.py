"""Runs a program, and prints the value of each expression at its top level, as JSON.

It also runs on Python 3.7, beside the libraries of 2019.
"""

import ast
import json
import os
import sys
import warnings
from types import ModuleType

import numpy as np


def described(value):
    """Type, shape and contents, to nine digits for a float64 and to five for narrower ones."""
    if isinstance(value, (list, tuple)):
        return [type(value).__name__, *map(described, value)]
    if isinstance(value, dict):
        return [[described(key), described(item)] for key, item in value.items()]
    if isinstance(value, (np.ndarray, np.generic)):
        kind = "matrix" if isinstance(value, np.matrix) else type(value) is np.ndarray
        digits = 9 if value.itemsize >= 8 and value.dtype != "complex64" else 5
        items = [_item(item, digits) for item in np.asarray(value).ravel().tolist()]
        return [kind, value.dtype.str, list(value.shape), items]
    return _item(value, 9)


def _item(value, digits):
    if isinstance(value, (float, complex)):
        return format(value + 0, f".{digits}g")
    is_nested = isinstance(value, (list, tuple, dict, np.ndarray, np.generic))
    return described(value) if is_nested else repr(value)


def main(path):
    warnings.simplefilter("ignore")
    sys.path.insert(0, os.path.dirname(path))
    sys.modules["program"] = ModuleType("program")
    variables, results = vars(sys.modules["program"]), []
    with open(path) as program:
        body = ast.parse(program.read()).body
    for statement in body:
        if isinstance(statement, ast.Expr):
            try:
                value = eval(compile(ast.Expression(statement.value), path, "eval"), variables)
            except Exception as error:
                value = f"raises {type(error).__name__}"
                print(f"line {statement.lineno}: {error!r}", file=sys.stderr)
            results += [] if value is None else [[statement.lineno, described(value)]]
        else:
            exec(compile(ast.Module([statement], type_ignores=[]), path, "exec"), variables)
    print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1])
