"""Tells each kind of file that declares requirements by its name, and reads it."""

import re
from collections.abc import Callable
from contextlib import suppress
from posixpath import basename

from tfmigrate.codemods.formats.environment.conda_files import read_conda_file
from tfmigrate.codemods.formats.environment.listings import Declaration
from tfmigrate.codemods.formats.environment.patch import Patch
from tfmigrate.codemods.formats.environment.pip_lists import is_list, read_list
from tfmigrate.codemods.formats.environment.setup_config import SETUP_CONFIG, read_setup_config
from tfmigrate.codemods.formats.environment.setup_script import SETUP_SCRIPT, read_setup_script
from tfmigrate.codemods.formats.environment.toml_files import (
    PYPROJECT,
    read_pipfile,
    read_pyproject,
)
from tfmigrate.codemods.syntax.source import Source

_CONDA = re.compile(r"[\w.-]*(?:env|conda)[\w.-]*\.ya?ml")
_BY_NAME = {
    "Pipfile": read_pipfile,
    PYPROJECT: read_pyproject,
    SETUP_CONFIG: read_setup_config,
    SETUP_SCRIPT: read_setup_script,
}


def reader_of(path: str) -> Callable[[Patch], Declaration] | None:
    if is_list(path):
        return read_list
    return read_conda_file if _CONDA.fullmatch(basename(path)) else _BY_NAME.get(basename(path))


def read_declaration(source: Source) -> Declaration | None:
    if read := reader_of(source.path):
        with suppress(SyntaxError):  # A setup script that does not parse is reported as code.
            return read(Patch(source))
    return None
