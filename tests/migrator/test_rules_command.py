import json
import re

import pytest

from tests.codemods.rewriting import rewrite_tree
from tests.migrator.trees import tfmigrate
from tfmigrate.codemods.rules import all_rules, selection
from tfmigrate.reporting.rule_reference import example


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.name)
def test_the_example_is_what_the_rule_does(rule):
    path = rule.example_path
    texts, result = rewrite_tree({path: rule.before}, selection([rule.name, *rule.example_rules]))
    assert texts[path] == example(rule.after)
    assert result.changed or result.findings


def test_names_are_distinct_and_easy_to_type():
    names = [rule.name for rule in all_rules()]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[a-z0-9]+([-.][a-z0-9]+)*", name) for name in names)


def test_every_rule_is_listed_and_explained():
    listing = tfmigrate("rules").stdout
    entries = json.loads(tfmigrate("rules", "--format", "json").stdout)["rules"]
    for rule, entry in zip(all_rules(), entries, strict=True):
        assert entry["name"] == rule.name
        assert re.search(
            rf"^{re.escape(rule.name)} +{re.escape(rule.summary)}$", listing, re.MULTILINE
        )
        assert example(rule.after).splitlines()[-1] in tfmigrate("rules", rule.name).stdout


def test_a_check_is_explained_and_so_is_the_name_for_all_checks():
    one, group = (tfmigrate("rules", name).stdout for name in ("exhausted-iterator", "faults"))
    assert all(words in one for words in ("OutOfRangeError", ".repeat()", "Reported:"))
    assert all(f"`{name}`" in group for name in selection(["faults"]) - {"faults"})
