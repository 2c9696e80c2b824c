"""The programs that are laid out anew."""

from dataclasses import dataclass
from pathlib import Path

from tests.proof.corner_cases import corner_cases
from tests.proof.fixtures import all_fixtures
from tfmigrate.codemods.rules import all_rules

DOCS = Path(__file__).parents[2] / "docs"
SAMPLES = Path(__file__).with_name("samples")  # Python 2 and models, which the others lack.


@dataclass
class Program:
    name: str
    files: dict
    fixed: tuple = ()  # Paths that keep their layout.


def read_folder(name, folder):
    paths = [*folder.rglob("*.py"), *folder.rglob("requirements*.txt")]
    files = {
        path.relative_to(folder).as_posix(): path.read_text("utf-8-sig", errors="replace")
        for path in sorted(paths)
        if path.is_file()
    }
    return Program(name, files)


def own_programs():
    return [
        *(Program(f"fixture/{each.name}", each.files("before")) for each in all_fixtures()),
        # The fixtures have drain.py too.
        *(Program(f"corner/{case.name}", case.files, ("drain.py",)) for case in corner_cases()),
        *(
            Program(f"rule/{rule.name}", {getattr(rule, "example_path", "main.py"): rule.before})
            for rule in all_rules()
        ),
        *(read_folder(f"docs/{name}", DOCS / name) for name in ("example", "walkthrough")),
        *(
            Program(f"sample/{path.stem}", {"main.py": path.read_text()})
            for path in sorted(SAMPLES.glob("*.txt"))
        ),
    ]
