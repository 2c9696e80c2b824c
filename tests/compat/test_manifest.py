"""The manifest says what each file of the shim needs."""

import pytest

from scripts.build_shim_manifest import current_files, manifest_of
from tests.migrator.trees import write
from tfmigrate.codemods.analysis.apis import shim_manifest
from tfmigrate.compat import libraries, tf1


def test_the_manifest_and_its_page_are_current():
    for path, text in current_files().items():
        assert path.read_text("utf-8") == text, "run `python scripts/build_shim_manifest.py`"


def test_the_start_up_call_knows_each_optional_topic():
    declared = {file for file, entry in shim_manifest.entries().items() if "used_by" in entry}
    known = {*tf1._OPTIONAL_TOPICS, *libraries._OPTIONAL_TOPICS.values()}
    assert {file.split("/")[1].removesuffix(".py") for file in declared} == known


@pytest.mark.parametrize(
    ("name", "library", "is_needed"),
    [
        ("queues.batch", "tf_slim", False),
        ("queues.prefetch_queue", "tf_slim", True),
        ("scipy_misc.imread", "PIL", True),
        ("tf1.restore_tf1_behavior", "tf_slim", False),
    ],
)
def test_a_library_is_needed_only_by_the_names_that_import_it(name, library, is_needed):
    assert (library in shim_manifest.libraries_for({f"tfmigrate_compat.{name}"})) == is_needed


def test_needs_pass_through_imports_but_not_through_a_test_for_the_library(tmp_path):
    files = {
        "__init__.py": "",
        "a.py": "import os\nfrom .inner import b\ndef plot():\n    import drawing\n",
        "inner/__init__.py": "",
        "inner/b.py": "import base\nif find_spec('extra'):\n    import extra\n",
    }
    write(tmp_path, files)
    assert manifest_of(tmp_path)["a.py"] == {
        "imports": ["__init__.py", "inner/__init__.py", "inner/b.py"],
        "needs": ["base"],
        "members_need": {"plot": ["drawing"]},
    }
