"""Lets every rule work on Jupyter notebooks."""

from tfmigrate.codemods.formats.notebooks.notebook import RULE_NAME, is_notebook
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

RULE = FormatRule(
    name=RULE_NAME,
    phase=Phase.READING,
    summary="Apply the other rules to the code cells of notebooks.",
    explanation=(
        "The code cells of an `.ipynb` file are read as one program, so names and pipelines are "
        "followed from cell to cell. Magics, outputs, metadata and the layout of the JSON stay as "
        "they are. A cell that does not compile is named and left; the others are still done."
    ),
    before=_EXAMPLE.replace("DTYPE", "np.int"),
    after=_EXAMPLE.replace("DTYPE", "int"),
    matches=is_notebook,
    example_path="main.ipynb",
    example_rules=("numpy",),
)
