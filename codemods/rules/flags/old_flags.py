"""Gives programs that rely on TensorFlow's flags from before absl those flags back."""

import ast
from collections.abc import Iterator, Mapping

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name
from tfmigrate.codemods.syntax.moved_names import move_names

from .signs import FLAGS_API, FlagUse, OldUse, clashing_flags, reads_flag_objects, scan

_SHIM = "tfmigrate_compat.old_flags"
_RUN = ("tf.app.run", "tf.python.platform.app.run")


def _survey(project: Project) -> dict[str, str]:
    """The reason, for each file that gets the old flags. Those that keep absl's have none."""
    scans, outlines = project.scanned(scan), project.outlines
    reasons = {path: "" for path, found in scans.items() if found.takes_absl_name}
    users = {path for path in outlines if any(map(FLAGS_API.fullmatch, outlines[path].uses))}
    for files in _programs(project, users):
        if not (signs := list(_signs(files, scans))):
            continue
        path, sign = max(signs, key=lambda found: found[1].is_fatal)
        changing = {f for f in files if f in users or not outlines[f].uses.isdisjoint(_RUN)}
        unchanged = sorted(changing & project.read_only)
        obstacles = [f"{file} is not being rewritten" for file in unchanged] + [
            f"{file} uses absl's"
            for file in files
            if scans[file].needs_absl or any(use.startswith("absl.") for use in outlines[file].uses)
        ]
        tables = [file for file in files if scans[file].hands_on_table]
        if tables and not obstacles and reads_flag_objects(project, files, tables):
            obstacles.append(f"{tables[0]} uses absl's")
        if not obstacles:
            project.bound_together.append(frozenset(changing))
            reasons |= dict.fromkeys(changing, f"{sign.what} in {path}")
        elif sign.is_fatal or unchanged:
            message = f"This needs the flags of TensorFlow 1.4 for {sign.what}, but {obstacles[0]}."
            fix = "Rewrite the whole program, or use `FLAGS(sys.argv)` and `flag_values_dict()`."
            finding = Finding(path, sign.line, project.rule, Status.LEFT, message, fix)
            project.findings.append(finding)
    return reasons


def _programs(project: Project, users: set[str]) -> Iterator[list[str]]:
    """Files that share flags, with everything that runs beside them."""
    pending = set(users)
    while pending:
        sharing = {min(pending)}
        while not (files := project.graph.programs_with(sharing)) & users <= sharing:
            sharing |= files & users
        pending -= sharing
        yield sorted(files)


def _signs(files: list[str], scans: Mapping[str, FlagUse]) -> Iterator[tuple[str, OldUse]]:
    flags = {name for path in files for name in scans[path].defined}
    read = {name for path in files for name in scans[path].read}
    for path in files:
        assignments = sorted(
            sign
            for holder in scans[path].holders
            # A variable that is read like the flags holds them, as a parameter `config` may.
            if holder.is_flags or len(holder.attributes & flags) >= 2
            for name, sign in holder.assigned.items()
            # A program that defines none may set them for code outside the tree.
            if name not in flags and (flags or name in read)
        )
        yield from ((path, sign) for sign in (*scans[path].signs, *assignments))


def _moves(qualified: str) -> str | None:
    name = api_name(qualified)
    if name in _RUN:
        return f"{_SHIM}:run"
    return f"{_SHIM}:" if (match := FLAGS_API.fullmatch(name)) and not match[1] else None


def _override_absl(editor: Editor) -> None:
    module, flags = editor.module, clashing_flags(editor.module)
    for flag in [flag for flag in flags if flag.name == "verbosity"]:
        flags.remove(flag)
        message = "absl has a flag `verbosity` too, and sets it when the program starts."
        editor.report(flag.call, Status.LEFT, message, "Give this flag another name.")
    for flag in flags:
        editor.arguments(flag.call).add("True", "allow_override")
        message = f"This flag takes the place of absl's own `{flag.name}`."
        editor.report(flag.call, Status.CONVERTED, message)
    # Of two such flags the later counts, and without TensorFlow nothing has defined absl's yet.
    if plain := [flag.call for flag in flags if module.api(flag.call.func).startswith("absl.")]:
        *_, top, _ = module.tree.ancestors(plain[0])
        assert isinstance(top, ast.stmt)
        editor.statements.before(top, "import absl.app  # noqa: E402, F401")


def _run(editor: Editor, reason: str) -> None:
    if not reason:
        _override_absl(editor)
        return
    for node, _ in move_names(editor, _moves)[:1]:  # It is one change for the whole file.
        message = f"The flags work as they did until TensorFlow 1.4, because of {reason}."
        editor.report(node, Status.CONVERTED, message)


RULE = FileRule(
    name="flags",
    phase=Phase.OLD_NAMES,
    summary="Keep the flags of TensorFlow 1.4 and earlier for programs that rely on them.",
    explanation=(
        "A program that uses `FLAGS.__flags` or `_parse_flags`, assigns a flag that it never "
        "defined, or defines one that absl rejects gets the shim's `old_flags` in all its files. "
        "Its command line is read as before, `--flag False` included. Other programs keep absl, "
        "where a flag such as `log_dir` then takes the place of absl's own."
    ),
    before=(
        "import tensorflow as tf\n\nflags = tf.app.flags\n"
        "flags.DEFINE_integer('width', 6, 'Hidden units')\nflags.FLAGS.depth = 2\n"
    ),
    after=(
        "import tensorflow as tf\nfrom tfmigrate_compat import old_flags\n\nflags = old_flags\n"
        "flags.DEFINE_integer('width', 6, 'Hidden units')\nflags.FLAGS.depth = 2\n"
    ),
    run=_run,
    scan=scan,
    survey=_survey,
)
