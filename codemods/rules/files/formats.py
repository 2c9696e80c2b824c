"""Lets every rule work on notebooks, and updates the pins in `requirements*.txt`."""

from tfmigrate.codemods.formats import pins, requirements
from tfmigrate.codemods.formats.notebooks import notebook
from tfmigrate.codemods.rules.rule import FormatRule, Phase

_EXAMPLE = """\
{
 "cells": [
  {"cell_type": "code", "source": ["%matplotlib inline\\n", "import numpy as np"]},
  {"cell_type": "code", "source": ["counts = np.zeros(10, DTYPE)"]}
 ],
 "nbformat": 4
}
"""

_NOTEBOOKS = FormatRule(
    name=notebook.RULE_NAME,
    phase=Phase.READING,
    summary="Apply the other rules to the code cells of notebooks.",
    explanation=(
        "The code cells of an `.ipynb` file are read as one program, so names and pipelines are "
        "followed from cell to cell. Magics, outputs, metadata and the layout of the JSON stay as "
        "they are. A cell that does not compile is named and left; the others are still done."
    ),
    before=_EXAMPLE.replace("DTYPE", "np.int"),
    after=_EXAMPLE.replace("DTYPE", "int"),
    matches=notebook.is_notebook,
    example_path="main.ipynb",
    example_rules=("numpy",),
)
_REQUIREMENTS = FormatRule(
    name=requirements.RULE_NAME,
    phase=Phase.REQUIREMENTS,
    summary="Update the TensorFlow pin in requirements files.",
    explanation=(
        "A `requirements*.txt` that names TensorFlow gets a pin that the migrated code runs on: "
        "2.16 or later. tf-slim, tf-keras, tensorflow-estimator and Pillow are added "
        "where the code now needs them, and old pins that cannot install beside them are lifted. "
        "NumPy is kept below the first release that TensorFlow cannot be imported with. An old "
        "pin in `setup.py`, `setup.cfg`, `pyproject.toml`, `environment.yml` or a `Pipfile` is "
        "reported."
    ),
    before="numpy==1.13.1\ntensorflow==1.4.1  # CPU only\ntqdm==4.19.4\n",
    after="numpy<2.6\ntensorflow>=2.16  # CPU only\ntqdm==4.19.4\n",
    matches=pins.holds_pins,
    update=pins.update,
    example_path="requirements.txt",
)
RULES = (_NOTEBOOKS, _REQUIREMENTS)
