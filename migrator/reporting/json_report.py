"""`--format json`. Paths count from `root`, and lines in the files as they were before the run."""

import json
from dataclasses import asdict

from tfmigrate.plan import Plan
from tfmigrate.reporting.diff import patch


def json_report(plan: Plan, dry_run: bool, native: bool = False) -> str:
    files = [
        {
            "path": plan.tree.name(change.path),
            "action": "added" if change.before is None else "changed",
            "shim": change.is_shim,
        }
        for change in sorted(plan.changes, key=lambda change: change.path)
    ]
    report = {
        "root": str(plan.tree.root),
        "dry_run": dry_run,
        "exit_code": plan.exit_code,
        "files": files,
        "findings": list(map(asdict, plan.findings)),
        "pipelines": list(map(asdict, plan.rewrite.pipelines)),
        "decisions": list(map(asdict, plan.rewrite.decisions)),
        "requirements": plan.rewrite.requirements,
        "unknown_imports": plan.rewrite.installation.unknown,
        "unchecked_libraries": plan.rewrite.installation.unchecked,
    }
    if native or plan.rewrite.programs:
        report["programs"] = list(map(asdict, plan.rewrite.programs))
    if dry_run:
        diff = b"".join(patch(plan.changes, plan.tree.root))
        report["diff"] = diff.decode("utf-8", "surrogateescape")
    return json.dumps(report, indent=2)
