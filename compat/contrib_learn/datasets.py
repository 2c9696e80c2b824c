"""The CSV loaders of `learn.datasets`."""

from __future__ import annotations

import csv
from collections import namedtuple
from typing import Any

import numpy as np
import tensorflow as tf

Dataset = namedtuple("Dataset", "data target")


def _load(path: str, label_type: Any, feature_type: Any, column: int, skipped: int) -> Dataset:
    with tf.io.gfile.GFile(path) as file:
        rows = list(csv.reader(file))[skipped:]
    labels = [row.pop(column) for row in rows]
    return Dataset(np.array(rows, feature_type), np.array(labels, label_type))


def load_csv_without_header(
    filename: str, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    return _load(filename, target_dtype, features_dtype, target_column, 0)


def load_csv_with_header(
    filename: str, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    """The header starts with the number of rows. Those that the file lacks are zeros."""
    with tf.io.gfile.GFile(filename) as file:
        announced = int(next(csv.reader(file))[0])
    data, target = _load(filename, target_dtype, features_dtype, target_column, 1)
    missing = 0, announced - len(target)
    return Dataset(np.pad(data, (missing, (0, 0))), np.pad(target, missing))
