"""Gives programs that rely on TensorFlow's flags from before absl those flags back."""

import ast
import re
from dataclasses import dataclass
from functools import cache, cached_property

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.codemods.rules.moved_names import move_names, star_imported
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name

NAME = "flags"

_SHIM = "tfmigrate_compat.old_flags"
_FLAGS = r"(?:tf|tensorflow)(?:\.app|\.python\.platform)?\.flags"
_FLAGS_USE = re.compile(rf"{_FLAGS}\b")
_RUN = re.compile(r"tf(?:\.python\.platform)?\.app\.run")
_OLD_API = re.compile(
    rf"{_FLAGS}(?:\.(?:DEFINE_(?:string|integer|float|bool|boolean)|_global_parser\b.*|FLAGS\b.*))?"
)
# These scans read the text, since almost every program has flags and few need this rule.
_ABSL_ONLY = re.compile(
    r"FLAGS(?:\(|\[|\.(?:flag_values_dict|is_parsed|set_default|mark_as_parsed|unparse_flags"
    r"|flags_into_string|append_flags_into_file|get_flag_value|_flags|remove_flag_values)\b)"
    r"|\b(?:in |len\(|list\()[\w.]*FLAGS\s*[:)\]]|\b(?:short_name|lower_bound|upper_bound) ?="
    r"|\bDEFINE_\w+\(\s*(?:name ?=|[^()]*\b(?:default|help) ?=)"
    r"|__flags\b.*(?:\n.*){0,3}?(?<!\])\._?value\b|__flags\[.*\]\._?value\b"
)
_DEFINITION = re.compile(r"""^[^#\n]*\bDEFINE_(\w+)\(\s*(?:\w+=)?["']([\w-]+)["']""", re.M)
_INTERNAL_NAMES = ("__flags", "__parsed", "_parse_flags", "_global_parser")
_INTERNALS = re.compile(rf"^[^#\n]*?\b({'|'.join(_INTERNAL_NAMES)})\b", re.M)
_WRONG_DEFAULT = re.compile(
    r"""^[^#\n]*\bDEFINE_(?:integer\(\s*["'][\w-]+["'],\s*-?(?:\d*\.|\d+e|\w+\.inf|float\()"""
    r"""|string\(\s*["'][\w-]+["'],\s*(?:[\d\[]|True|False)"""
    r"""|float\(\s*["'][\w-]+["'],\s*\[)""",
    re.M,
)
_ASSIGNMENT = re.compile(r"^[ \t]*+((?:\w++\.)*?(\w++))\.(\w++)[ \t]*+=(?!=)", re.M)
_FAILS_ON_ABSL = re.compile(r"`(?:_parse_flags|__parsed|FLAGS\.)")
_ABSL_NAMES = {"log_dir", "verbosity", "v", "logtostderr", "alsologtostderr", "stderrthreshold"}


class _Text:
    """What one file's text says about flags. Many programs may share the file."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.definitions = list(_DEFINITION.finditer(text)) if "DEFINE_" in text else []
        self._reads = cache(self._attributes_read)

    def sign(self, flags: set[str]) -> tuple[int, str] | None:
        """The offset and description of something that fails on absl's flags."""
        if self._own_sign:
            return self._own_sign
        for match in self._assignments:
            if match[3] not in flags and self._holds_flags(match[1], match[2], flags):
                what = f"the assignment to `{match[2]}.{match[3]}`, an undefined flag"
                return match.start(), what
        if match_call := re.search(r"setattr\([\w.]*FLAGS,", self.text):
            return match_call.start(), "`setattr` on the flags"
        return None

    @cached_property
    def _own_sign(self) -> tuple[int, str] | None:
        text = self.text
        if any(name in text for name in _INTERNAL_NAMES) and (match := _INTERNALS.search(text)):
            return match.start(1), f"`{match[1]}`"
        if "DEFINE_" in text and (match := _WRONG_DEFAULT.search(text)):
            return match.start(), "a default of another type than its flag"
        for match in self.definitions:
            if match[2] in _ABSL_NAMES:
                return match.start(), f"a flag named `{match[2]}`, like one of absl's"
        return None

    @cached_property
    def _assignments(self) -> list[re.Match[str]]:
        return [match for match in _ASSIGNMENT.finditer(self.text) if match[1] != "self"]

    def _holds_flags(self, variable: str, last: str, flags: set[str]) -> bool:
        """`FLAGS`, or a variable that is read like it, such as a parameter `config`."""
        return last == "FLAGS" or len(self._reads(variable) & flags) >= 2

    def _attributes_read(self, variable: str) -> set[str]:
        start = re.escape(f"{variable}.")
        return set(re.findall(rf"{start}(?<![\w.]{start})(\w+)", self.text))


@dataclass
class _Program:
    texts: dict[str, _Text]
    flags: set[str]

    def sign(self) -> tuple[str, int, str] | None:
        for path, file in self.texts.items():
            if found := file.sign(self.flags):
                return path, file.text.count("\n", 0, found[0]) + 1, found[1]
        return None


def _programs(project: Project) -> list[_Program]:
    """Files that share flags, with everything that runs beside them."""
    users = {
        path
        for path, outline in project.outlines.items()
        if any(_FLAGS_USE.match(name) for name in outline.uses if "flags" in name)
    }
    programs = []
    text_of = cache(lambda path: _Text(project.sources[path].text))
    pending = set(users)
    while pending:
        sharing = {min(pending)}
        while not (files := project.graph.programs_with(sharing)) & users <= sharing:
            sharing |= files & users
        pending -= sharing
        texts = {path: text_of(path) for path in sorted(files)}
        flags = {m[2].replace("-", "_") for p in sharing for m in texts[p].definitions}
        programs.append(_Program(texts, flags))
    return programs


def _needs_absl(project: Project, path: str) -> bool:
    outline = project.outlines[path]
    flags = [name for name in outline.uses if _FLAGS_USE.match(name)]
    return (
        any(name.startswith("absl.") for name in outline.uses)
        or not all(map(_OLD_API.fullmatch, flags))
        or bool(_ABSL_ONLY.search(project.sources[path].text) if flags else False)
    )


def _survey(project: Project) -> dict[str, tuple[str, bool]]:
    plans: dict[str, tuple[str, bool]] = {}
    for program in _programs(project):
        if (sign := program.sign()) is None:
            continue
        path, line, what = sign
        line = project.sources[path].original_line(line)
        users = {
            file
            for file in program.texts
            for name in project.outlines[file].uses
            if _FLAGS_USE.match(name) or _RUN.fullmatch(name)
        }
        obstacles = [f"{file} is not being rewritten" for file in sorted(users & project.read_only)]
        obstacles += [f"{file} uses absl's" for file in program.texts if _needs_absl(project, file)]
        if not obstacles:
            project.bound_together.append(frozenset(users))
            plans |= {file: (f"{what} in {path}", star_imported(project, file)) for file in users}
        elif _FAILS_ON_ABSL.search(what) or users & project.read_only:
            message = f"This needs the flags of TensorFlow 1.4 for {what}, but {obstacles[0]}."
            fix = "Rewrite the whole program, or use `FLAGS(sys.argv)` and `flag_values_dict()`."
            project.findings.append(Finding(path, line, NAME, Status.LEFT, message, fix))
    return plans


def _moves(qualified: str) -> str | None:
    name = api_name(qualified)
    if _RUN.fullmatch(name):
        return f"{_SHIM}:run"
    return f"{_SHIM}:" if _FLAGS_USE.fullmatch(name) else None


def _run(editor: Editor, plan: tuple[str, bool]) -> None:
    reason, is_star_imported = plan
    moved: list[tuple[ast.AST, str]] = move_names(editor, _moves, is_star_imported)
    for node, _ in moved[:1]:
        message = f"The flags work as they did until TensorFlow 1.4, because of {reason}."
        editor.report(NAME, node, Status.CONVERTED, message)


RULE = FileRule(
    name=NAME,
    phase=Phase.OLD_NAMES,
    summary="Keep the flags of TensorFlow 1.4 and earlier for programs that rely on them.",
    explanation=(
        "A program that uses `FLAGS.__flags` or `_parse_flags`, assigns a flag that it never "
        "defined, or defines one that absl rejects gets the shim's `old_flags` in all its files. "
        "Its command line is read as before, `--flag False` included. Other programs keep absl."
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
    survey=_survey,
)
