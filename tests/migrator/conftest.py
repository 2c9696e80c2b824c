import pytest

from scripts.build_shim_manifest import manifest_of
from tests.migrator.trees import write
from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.shim import modules


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """An empty project, and the current folder."""
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def small_shim(tmp_path_factory, monkeypatch):
    """Stands in for `compat/`, so that programs which import it start without TensorFlow."""
    folder = tmp_path_factory.mktemp("compat")
    files = {
        "__init__.py": "",
        "answer.py": "from .parts.tens import FORTY\nVALUE = FORTY + 2\n",
        "parts/__init__.py": "",
        "parts/tens.py": "from .. import (\n    ten,\n)\nFORTY = 4 * ten.VALUE\n",
        "ten.py": "VALUE = 10\n",
        "other.py": "VALUE = 7\n",
        "tf1/__init__.py": "",
        "tf1/sound.py": 'USED_BY = ("wave",)\nimport soundfile\n',
    }
    write(folder, files)
    manifest = manifest_of(folder)
    monkeypatch.setattr(modules, "COMPAT", folder)
    monkeypatch.setattr(shim_manifest, "entries", lambda: manifest)
    return folder
