"""docs/architecture.md is true: its paths exist, and its rule works as written."""

import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PAGE = (CHECKOUT / "docs/architecture.md").read_text("utf-8")
EXAMPLES = {"codemods/rules/names/squeeze.py", "compat/MODULE.py", "compat/contrib_FAMILY.py"}
# The example's folder joins its topic, as if the module had been saved there.
USING_THE_RULE = """
import sys, tfmigrate
from tfmigrate.codemods.rules import all_rules, names
names.__path__.append(sys.argv[1])
(rule,) = (rule for rule in all_rules() if rule.name == "squeeze-axis")
result = tfmigrate.rewrite({"main.py": rule.before})
assert result.files == {"main.py": rule.after}, result.files
assert [finding.rule for finding in result.findings] == [rule.name]
"""


def test_the_paths_that_it_names_exist():
    paths = set(
        re.findall(r"(?:codemods|compat|migrator|tests|scripts|\.ci)/[\w./-]*(?<!\.)", PAGE)
    )
    assert {path for path in paths if not (CHECKOUT / path).exists()} == EXAMPLES


def test_its_rule_is_found_and_does_what_it_says(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "squeeze.py").write_text(code)
    done = subprocess.run([sys.executable, "-c", USING_THE_RULE, tmp_path], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
