import pytest

from tests.codemods.rewriting import rewrite
from tfmigrate.codemods.findings import Status

RULES = ["libraries", "requirements"]
# From "What's New" in Python 3.12 and 3.13.
REMOVED = """
    aifc asynchat asyncore audioop cgi cgitb chunk crypt distutils imghdr imp lib2to3 mailcap msilib
    nis nntplib ossaudiodev pipes smtpd sndhdr spwd sunau telnetlib uu xdrlib
"""
XML = "import xml.etree.ElementTree as ET\nroot = ET.parse(path).getroot()\n"
THREAD = "import threading\nworker = threading.Thread()\n"


@pytest.mark.parametrize("module", REMOVED.split())
def test_a_removed_module_is_moved_installed_or_reported(module):
    code, result = rewrite(f"import tensorflow as tf\nimport {module}\n", RULES)
    is_moved = f"import {module}\n" not in code
    is_reported = any(finding.status is Status.LEFT for finding in result.findings)
    assert is_moved + is_reported + (len(result.installation.requirements) > 2) == 1


@pytest.mark.parametrize(
    ("start", "before", "after"),
    [
        (XML, "root[0].getchildren()[1]", "list(root[0])[1]"),
        (XML, "root.getiterator(), root.getiterator('a')", "root.iter(), root.iter('a')"),
        (THREAD, "worker.isAlive()", "worker.is_alive()"),
        (
            "import configparser\n",
            "configparser.SafeConfigParser().readfp(f)",
            "configparser.ConfigParser().read_file(f)",
        ),
    ],
)
def test_a_removed_method_becomes_its_successor(start, before, after):
    assert rewrite(f"{start}{before}\n", RULES)[0] == f"{start}{after}\n"


def test_a_program_keeps_its_own_method():
    code = f"{THREAD}class Player:\n    def isAlive(self): ...\nPlayer().isAlive()\n"
    assert rewrite(code, RULES)[0] == code


def test_what_importlib_lacks_is_reported():
    [finding] = rewrite("import imp\nimp.get_suffixes()\n", RULES)[1].findings
    assert (finding.status, finding.line) == (Status.LEFT, 2)
