"""Count the files that a rewrite would change, and the questions that it would ask.

    python benchmarks/dialects.py FOLDER... [--each] [--exclude GLOB] [--list]

Nothing is written. Give it current code, such as site-packages or the standard library, to see that
this is left alone, and old repositories to see how often `--from` is needed.
"""

import argparse
from collections import Counter
from pathlib import Path

from tfmigrate.codemods.analysis.programs.weighing import QUESTIONS
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.layout import holds_user_code
from tfmigrate.plan import Plan, make_plan
from tfmigrate.reading.discovery import gather
from tfmigrate.reading.workspace import Workspace

COLUMNS = ("read", "changed", "asked in", *Dialect)
ASKING = {question.fix for question in QUESTIONS}


def plan_for(folder: Path, excludes: list[str]) -> Plan:
    tree = Workspace((folder,), (folder,), folder)
    return make_plan(tree, gather(tree, excludes), in_place=False)


def counts_of(plan: Plan) -> Counter[str]:
    """Each column counts files."""
    counts = Counter[str](decision.dialect for decision in plan.rewrite.decisions)
    counts["read"] = len(plan.inputs.files) - len(plan.inputs.read_only)
    counts["changed"] = len(plan.rewrite.changed)
    counts["asked in"] = len({finding.path for finding in plan.findings if finding.fix in ASKING})
    return counts


def row(name: str, counts: Counter[str]) -> str:
    return f"{name[:44]:44}" + "".join(f"{counts[column]:9}" for column in COLUMNS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--each", action="store_true", help="take each subfolder as a project")
    parser.add_argument("--exclude", action="append", default=[], metavar="GLOB")
    parser.add_argument("--list", action="store_true", help="name each change and question")
    arguments = parser.parse_args()
    folders = [folder.resolve() for folder in arguments.folders]
    if arguments.each:
        inner = sorted(path for folder in folders for path in folder.iterdir() if path.is_dir())
        folders = list(filter(holds_user_code, inner))
    totals: Counter[str] = Counter()
    print(f"{'':44}" + "".join(f"{column:>9}" for column in COLUMNS))
    for folder in folders:
        plan = plan_for(folder, arguments.exclude)
        totals += (counts := counts_of(plan))
        if counts["read"]:
            print(row(folder.name, counts), flush=True)
        for found in plan.findings if arguments.list else ():
            is_edit = found.status in (Status.CONVERTED, Status.CHANGED)
            if found.fix in ASKING or (is_edit and found.path in plan.rewrite.changed):
                print(f"    {found.path}:{found.line} [{found.rule}] {found.message}", flush=True)
    print(row("Total", totals))


if __name__ == "__main__":
    main()
