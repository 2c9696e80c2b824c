"""Lets every rule work on notebooks, and updates the files that declare requirements."""

from tfmigrate.codemods.formats import pins
from tfmigrate.codemods.formats.environment import revision, updates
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
    name=revision.RULE_NAME,
    phase=Phase.REQUIREMENTS,
    summary="Make the project's requirements install what the migrated code needs.",
    explanation=(
        "In `requirements*.txt`, `setup.py`, `setup.cfg`, `pyproject.toml`, `environment.yml` and "
        "`Pipfile`, TensorFlow gets a pin that the migrated code runs on, and what the code "
        "imports is added. Old pins that cannot install are lifted, also that of Python, and "
        "backports are dropped. A few libraries get a ceiling that keeps their old results. A "
        "project that `setup.cfg` or `pyproject.toml` packages installs the shim too."
    ),
    before="numpy==1.13.1\ntensorflow==1.4.1  # CPU only\ntqdm==4.19.4\n",
    after="numpy<2.6\ntensorflow>=2.16  # CPU only\ntqdm==4.19.4\n",
    matches=pins.holds_pins,
    update=updates.updated_files,
    example_path="requirements.txt",
)
RULES = (_NOTEBOOKS, _REQUIREMENTS)
