"""What the README and the pages about the commands say is true."""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec

import pytest

from scripts.update_docs import current_pages
from tests.migrator.trees import CHECKOUT, tfmigrate
from tfmigrate.commands import records, rewrite

README = (CHECKOUT / "README.md").read_text("utf-8")


def test_generated_parts_are_current():
    for page, text in current_pages().items():
        assert page.read_text("utf-8") == text, "run `python scripts/update_docs.py`"


def test_the_readme_lists_every_page():
    pages = {page.relative_to(CHECKOUT).as_posix() for page in CHECKOUT.glob("docs/**/*.md")}
    assert pages - set(re.findall(r"\]\((.*?)\)", README)) == set()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]:
        prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text("utf-8"))
        for name, anchor in re.findall(r"\]\(([^#:)]*)(?:#([^)]*))?\)", prose):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


@pytest.mark.parametrize(("module", "page"), [(rewrite, "commands.md"), (records, "pipelines.md")])
def test_every_option_is_described(module, page):
    options = {name for p in module.command.params for name in p.opts if name.startswith("--")}
    text = (CHECKOUT / "docs" / page).read_text("utf-8")
    assert set(re.findall(r"(?m)^\| `(--[\w-]+)", text)) == options


def shown_commands(program):
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for block in re.findall(r"(?s)```\w*\n(.*?)```", page.read_text("utf-8")):
            for line in re.findall(rf"(?m)^(?:\$ )?{program} (.*)", block):
                yield shlex.split(line.replace("[", "").replace("]", ""), comments=True)


def test_every_command_shown_has_those_options():
    commands = list(shown_commands("tfmigrate"))
    assert len(commands) > 10
    for name, *words in commands:
        own = words[: words.index("--")] if "--" in words else words
        described = tfmigrate(name, "--help").stdout.replace(",", " ").split()
        assert [word for word in own if word.startswith("--") and word not in described] == []


def test_every_script_shown_has_those_options():
    scripts = [words for words in shown_commands("python") if "/" in words[0]]
    assert len(scripts) > 5
    for script, *words in scripts:
        text = (CHECKOUT / script).read_text("utf-8")
        assert [word for word in words if word.startswith("--") and f'"{word}"' not in text] == []


def test_the_records_command_on_its_page_finds_no_fault(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    page = (CHECKOUT / "docs/pipelines.md").read_text("utf-8")
    shown = re.search(r"(?m)^tfmigrate (records .*)", page)
    assert "No fault found" in tfmigrate(*shlex.split(shown[1])).stdout


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")
def test_the_example_trains_as_it_did(tmp_path, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    shown = re.search(r'\.venv/bin/tfmigrate (.*) "\$\(mktemp -d\)"', README)
    assert tfmigrate(*shown[1].split(), tmp_path).exit_code == 0
    command = [sys.executable, tmp_path / "digits.py", "fixtures/data/digits-0.tfrecord"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed == "loss 0.145\n"  # As on TensorFlow 1.15.5.
