import ast
from functools import partial
from itertools import pairwise, product

import pytest

from tfmigrate.codemods import rules as registry
from tfmigrate.codemods.engine.rewrite import accepts, rewrite_sources
from tfmigrate.codemods.findings import Status, exit_code
from tfmigrate.codemods.rules.rule import Check, FileRule, Phase, ProjectRule
from tfmigrate.codemods.syntax.source import Source

DOCS = {"summary": "", "explanation": "", "before": "", "after": ""}


@pytest.fixture
def run(monkeypatch):
    def run(texts, *rules, **options):
        ordered = sorted(rules, key=lambda rule: rule.phase)
        monkeypatch.setattr(registry, "all_rules", lambda: ordered)
        result = rewrite_sources(texts, **options)
        return {path: source.text for path, source in result.changed.items()}, result.findings

    return run


def renaming(old, new, phase=Phase.NAMES, **more):
    def run(editor, _):
        for name in editor.module.tree.nodes(ast.Name):
            if name.id == old:
                editor.replace(name, new)

    return FileRule(name=f"{old}-to-{new}", phase=phase, run=run, **DOCS, **more)


def whole(run, phase=Phase.PIPELINES):
    return ProjectRule(name=f"whole-{phase}", phase=phase, run=run, **DOCS)


def replace_everywhere(project, old, new):
    paths = [p for p, s in project.sources.items() if old in s.text]
    for path in paths:
        project.update(Source(path, project.sources[path].text.replace(old, new)))
    return frozenset(paths)


@pytest.mark.parametrize("kinds", list(product("fp", repeat=4)), ids="".join)
def test_phases_run_in_order_whatever_the_kind_of_rule(run, kinds):
    phases = Phase.PYTHON2, Phase.PIPELINES, Phase.CHECKS, Phase.NAMES
    rules = [
        renaming(old, new, phase)
        if kind == "f"
        else whole(partial(replace_everywhere, old=old, new=new), phase)
        for kind, phase, (old, new) in zip(kinds, phases, pairwise("abcde"), strict=True)
    ]
    assert run({"m.py": "a\n"}, *rules) == ({"m.py": "e\n"}, [])


def test_a_rule_without_a_survey_runs_where_its_scan_found_something(run):
    rule = renaming("x", "y", scan=lambda module: module.tree.nodes(ast.Call) != [])
    assert run({"a.py": "x()\n", "b.py": "x\n"}, rule)[0] == {"a.py": "y()\n"}


def test_a_survey_sees_the_outlines_of_the_phase_before(run):
    def survey(project):
        return {path: None for path, o in project.outlines.items() if "os.sep" in o.uses}

    rules = (
        renaming("a", "os.sep", Phase.PYTHON2),
        renaming("x", "y", survey=survey),
    )
    changed, _ = run({"m.py": "import os\na, x\n", "other.py": "x\n"}, *rules)
    assert changed == {"m.py": "import os\nos.sep, y\n"}


def test_a_crashing_project_rule_spoils_only_its_own_program(run):
    def crash(project):
        replace_everywhere(project, "a", "b")
        if "bomb.py" in project.sources:
            raise KeyError("boom")

    texts = {"bomb.py": "import lib\nx\n", "lib.py": "a\n", "other.py": "a\n"}
    changed, (finding,) = run(texts, whole(crash), renaming("x", "y"))
    assert changed == {"other.py": "b\n"}
    assert (finding.path, finding.rule) == ("bomb.py", whole(crash).name)
    assert "boom" in finding.message
    assert exit_code([finding]) == 2


def crash_on_bomb(module, *_):
    return 1 / (getattr(module, "module", module).path != "bomb.py")


@pytest.mark.parametrize(
    ("broken", "untouched"),
    [
        (FileRule(name="broken", phase=Phase.OLD_NAMES, run=crash_on_bomb, **DOCS), ["bomb.py"]),
        (renaming("a", "b", scan=crash_on_bomb), ["bomb.py"]),
        (renaming("a", "b", survey=lambda project: 1 / 0), ["bomb.py", "m.py"]),
        (Check(name="broken", phase=Phase.CHECKS, find=lambda project: 1 / 0, **DOCS), []),
    ],
    ids=["run", "scan", "survey", "check"],
)
def test_a_crash_is_an_error_that_names_its_rule(run, broken, untouched):
    texts = {"bomb.py": "x\n", "m.py": "x\n"}
    changed, (finding,) = run(texts, broken, renaming("x", "y", Phase.PYTHON2))
    assert changed == {path: "y\n" for path in texts if path not in untouched}
    assert (finding.rule, finding.status) == (broken.name, Status.ERROR)
    assert "ZeroDivisionError" in finding.message


def test_files_edited_together_are_never_half_written(run):
    def together(project):
        if not project.read_only:
            project.bound_together.append(replace_everywhere(project, "old", "new"))

    texts = {"a.py": "import b\nold, x\n", "b.py": "old, spoil\n", "c.py": "x\n"}
    changed, findings = run(texts, whole(together), renaming("spoil", ")"), renaming("x", "y"))
    assert changed == {"a.py": "import b\nold, y\n", "c.py": "y\n"}
    assert [f.path for f in findings if f.status is Status.ERROR] == ["b.py"]


def test_a_file_that_fails_takes_back_what_its_conversion_allowed_elsewhere(run):
    def remove_runner(project):
        if "input.py" not in project.read_only:
            replace_everywhere(project, "queue", "dataset")
            replace_everywhere(project, "runner", "pass")

    texts = {"input.py": "queue, spoil\n", "main.py": "import input\nrunner\n"}
    assert run(texts, whole(remove_runner), renaming("spoil", ")"))[0] == {}


def test_read_only_files_are_neither_changed_nor_reported(run):
    texts = {"a.py": "x\n", "b.py": "x\n", "broken.py": "("}
    assert run(texts, renaming("x", "y"), read_only={"b.py", "broken.py"}) == ({"a.py": "y\n"}, [])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("x\ndef f(:\n", 2, "cannot be parsed"),
        ("x\nreturn 1\n", 2, "does not compile: 'return' outside function"),
        ("z\nreturn 1\n", 2, "does not compile"),
        ("x = '\0'\n", 1, "null bytes"),
        ("x = " + "+".join("1" * 1100), 1, "more than 1000 levels"),
        ("x = " + "+".join("1" * 200_000), 1, "more than 1000 levels"),
        ("x" + ".f()" * 50_000, 1, "more than 1000 levels"),
        ("x = " + "-" * 100_000 + "1", 1, "more than 1000 levels"),
        ("x = " + "(" * 5000 + ")" * 5000, 1, "nested"),
        ("type A = int\nx = " + "-" * 100_000 + "1", None, "more than 1000 levels"),
        ("type A = int\nif x: pass\n" + "elif x: pass\n" * 20_000, None, "more than 1000 levels"),
        ("print 1\nx = " + "+".join("1" * 200_000), 2, "more than 1000 levels"),
        ("print 1\n\nx = = 2\n", 3, "also as Python 2"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_and_the_others_are_done(text, line, cause):
    result = rewrite_sources({"bad.py": text, "good.py": "print 1\n"})
    assert list(result.changed) == ["good.py"]
    (finding,) = [finding for finding in result.findings if finding.path == "bad.py"]
    assert (finding.line, finding.status) == (line or finding.line, Status.ERROR)
    assert cause in finding.message


@pytest.mark.parametrize("prefix", ["", "print 1\n", "type A = int\n"])
def test_long_sums_and_chains_work(prefix):
    total = " + ".join(["np.int(a / b)"] * 300)
    text = f"{prefix}import numpy as np, tensorflow as tf\ntf.concat(0, [{total}]){'.f()' * 300}\n"
    result = rewrite_sources({"main.py": text})
    assert [f for f in result.findings if f.status in (Status.ERROR, Status.LEFT)] == []
    assert result.changed["main.py"].text.count("np.int") == 0
    assert result.changed["main.py"].text.count("], axis=0).f()") == 1


def test_current_syntax_is_rewritten_and_not_taken_for_python_2():
    text = (
        "import numpy as np\n"
        "def half[T](n: T):\n"
        "    try:\n"
        '        return f"{n / 2} {np.int("3")}", map(str, n)\n'
        "    except KeyError, ValueError:\n"
        '        return t"{np.NaN}"\n'
    )
    expected = text.replace("np.int", "int").replace("NaN", "nan")
    assert rewrite_sources({"main.py": text}).changed["main.py"].text == expected


def test_the_kinds_of_file():
    taken = ["a.py", "b/c.ipynb", "requirements-gpu.txt", "x/requirements/base.txt"]
    assert all(map(accepts, taken))
    assert not any(map(accepts, ["notes.txt", "a.pyc", "requirements.md"]))


def test_edits_that_overlap_are_an_error_that_names_both_rules(run):
    changed, (finding,) = run({"m.py": "z\nx\n"}, renaming("x", "a"), renaming("x", "b"))
    assert (changed, finding.line, finding.status) == ({}, 2, Status.ERROR)
    assert "x-to-a and x-to-b" in finding.message
